/* The program's own marks, spans and counters. */
#pragma once

#include "abi/record.h"

#define MARK_TEXT_LIMIT 4096

/* Of prctl: PR_SET_MM, whose own commands are small numbers and never an address. */
#define OPTION_MARK 35
#define LOWEST_ADDRESS 4096

enum mark_kind {
	MARK_MESSAGE,
	MARK_BEGIN,
	MARK_END,
	MARK_COUNTER,
	MARK_KIND_COUNT
};

enum mark_flags {
	MARK_KIND_MASK = 15,
	MARK_CUT = 16,
	MARK_UNREADABLE = 32,
	MARK_REAL = 64, /* the counter's value is a double */
};

/* A mark has one of these. Arguments are packed as in spoor/trace.h. */
enum {
	PIECE_MARK_TEXT = PIECE_MARK_KINDS, /* key: a counter's value */
	PIECE_MARK_ARGUMENTS,		    /* key: the DEFINE_MARK_SITE that is their format */
	PIECE_MARK_FORMAT,		    /* key: the format's size; its arguments follow it */
};

/* Pieces follow. */
struct mark_record {
	struct task_record task;
};

/* A call that fails to find a file whose path starts so is a mark, with the rest as its text. */
#define MARK_PATH_PREFIX "/spoor-mark/"
#define MARK_PATH_PREFIX_SIZE (sizeof(MARK_PATH_PREFIX) - 1)

/* The rest is between the kernel programs and their reader. */

#define MARKER_NAME_SIZE 24

struct mark_settings {
	u64 marker_name[MARKER_NAME_SIZE / 8]; /* of the file that $SPOOR_MARKER names, with zeros
						  after it; or empty */
};

#define MARKER_WRITER_SLOTS 256

struct mark_state {
	u32 watches_writes;   /* a file for marks has been seen open */
	u32 watches_names;    /* a thread has a lane */
	u32 refuses;	      /* the reader cannot map buffers */
	u32 needs_descriptor; /* it cannot open /proc/PID/map_files */
	u32 has_calls;	      /* there has been a RECORD_MARKING_CALL */
	u32 has_losses;	      /* of marks, since the reader cleared this */
	u32 marker_written;   /* since the reader cleared this */

	/* By a pid's low bits, one more than the descriptor of its latest write to the marker. */
	u32 marker_descriptors[MARKER_WRITER_SLOTS];
};

/* What a system call may have to do with marks. */
enum mark_role {
	ROLE_NONE,
	ROLE_PRCTL,
	ROLE_LOOK_UP,	 /* with a path first */
	ROLE_LOOK_UP_AT, /* or second */
	ROLE_OPEN,	 /* with its flags second */
	ROLE_OPEN_AT,	 /* or third */
	ROLE_OPEN_ANY,	 /* or not in a register */
	ROLE_WRITE,	 /* from here on, only if writes are watched */
	ROLE_WRITE_VECTOR,
	ROLE_SEND,   /* copies a file to its first descriptor */
	ROLE_SPLICE, /* or to its third argument */
	ROLE_CLOSE,
	ROLE_REPLACE, /* its second descriptor */
};

enum {
	/*
	 * A struct entry_record whose number is an enum mark_origin, with the arguments below. Its
	 * pieces of memory hold the bytes in order, after the vector itself if there is one.
	 */
	RECORD_MARKING_CALL = RECORD_PRIVATE + 16,
	RECORD_MARKS_END,   /* only a struct record: the capture is over */
	RECORD_LOSS_SO_FAR, /* a struct loss_record; see capture/marks/mark_losses.h */
};

enum mark_origin {
	ORIGIN_PRCTL,
	ORIGIN_TRACE_MARKER,
	ORIGIN_PATH,
	ORIGIN_ENTRY, /* a struct spoor_entry and its bytes */
	ORIGIN_MARKER,
	ORIGIN_MARKER_CLOSED,
};

enum marking_argument {
	MARKING_ADDRESS,
	MARKING_VECTOR_LENGTH, /* 0 if the address is that of the bytes */
	MARKING_SIZE,
	MARKING_DESCRIPTOR,

	/* Of a message in a cold page of a file; see bpf/cold_marks.h. */
	MARKING_FILE_SIZE = MARKING_DESCRIPTOR,
	MARKING_FILE_INODE, /* else 0 */
	MARKING_FILE_OFFSET,
};

#define COLD_FILE_SLOTS 16

/* By the inode's low bits: the components of a path, the last first, each with a NUL. */
struct cold_file {
	u64 size;
	char names[1016];
};

/* What is read of a mark that is all of one call: enough for atrace's fields around a name. */
#define MARKING_SIZE_LIMIT (MARK_TEXT_LIMIT + 64)

/* These follow the enum spoor_request of spoor/trace.h. */
enum {
	REQUEST_RENAME = 256,
	REQUEST_OTHER_VERSION,
	REQUEST_OPEN_LATER, /* a SPOOR_OPEN that was not answered, as spoor was stopped */
};

struct mark_request {
	struct task_record task;
	u32 what;
	u32 version;
	u64 address;
	u64 number;
	u64 descriptor;
};
