/*
 * A writer for programs. It reduces what decoders say to the few types of JSON, and hands each
 * field to `put`. A value keeps its plain type whatever happened to it; what was cut, unreadable or
 * not UTF-8, and the paths of descriptors, are remarks that name it by its place.
 */
#pragma once

#include "base/buffer.h"
#include "event/writer.h"

#define FIELD_DEPTH_LIMIT 65

enum field_type {
	FIELD_IS_NULL,
	FIELD_IS_BOOLEAN,
	FIELD_IS_NEGATIVE,
	FIELD_IS_UNSIGNED, /* any other integer */
	FIELD_IS_HEX,	   /* an address or spare bits, which JSON has as a string */
	FIELD_IS_REAL,	   /* its digits are in `bytes`, with a NUL after them */
	FIELD_IS_TEXT,
	FIELD_IS_OBJECT, /* the members follow, and then the end */
	FIELD_IS_LIST,
	FIELD_IS_OBJECT_END,
	FIELD_IS_LIST_END,
};

/* Valid for the call that it is given to. */
struct event_field {
	enum field_type type;
	u64 number;
	const char *bytes;
	size_t size;
	const char *name; /* NULL in a list */
	bool name_lasts;  /* as long as the trace, so it can be known by its address */
};

enum remark {
	REMARK_CUT,
	REMARK_UNREADABLE,
	REMARK_OPTIMISED_OUT,
	REMARK_BYTES,
	REMARK_PATHS,
	REMARK_COUNT
};

struct field_level {
	u8 group;
	u32 count;
	const char *key; /* of the latest member */
	char made_key[80];
};

struct field_writer {
	struct writer writer;

	/* Returns false for a text in which it had to replace bytes that are not UTF-8. */
	bool (*put)(struct field_writer *fields, const struct event_field *field);
	bool paths; /* of descriptors are wanted */

	bool key_given;
	enum field_style style;
	struct event_field last_number;
	bool is_withheld;	       /* a repetition of that */
	unsigned int ignored_depth;    /* within a comment */
	struct field_level *level;     /* the innermost */
	struct field_level *container; /* the innermost that is an object or a list */
	struct field_level levels[FIELD_DEPTH_LIMIT];
	struct buffer scratch;
	struct buffer remarks[REMARK_COUNT]; /* places, and some with values, each with a NUL */
};

/* It starts within an object that is the caller's to begin and end. It must not move. */
void field_writer_init(struct field_writer *fields,
		       bool (*put)(struct field_writer *fields, const struct event_field *field),
		       bool paths);
void field_writer_free(struct field_writer *fields);

/* Puts the remarks so far, as members of that object, and is ready for the next. */
void field_writer_finish(struct field_writer *fields);

/* Of the field that is being put, such as "msg.msg_iov[0].iov_len". Valid until the next call. */
const char *field_writer_place(struct field_writer *fields);
