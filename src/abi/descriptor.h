/* What a descriptor referred to at the moment of a call. */
#pragma once

#include <linux/magic.h>

#include "abi/integers.h"

#define DESCRIPTOR_NAME_SIZE 256
#define DESCRIPTOR_CWD (-100) /* AT_FDCWD */
#define UNIX_PATH_SIZE 108

/* Debian 12's headers lack it. */
#define PIDFS_MAGIC 0x50494446

enum descriptor_depth {
	DESCRIBE_KIND,	 /* struct descriptor_info, and the label of a pseudo file */
	DESCRIBE_PATH,	 /* and its names */
	DESCRIBE_DETAIL, /* and a struct descriptor_detail */
};

enum descriptor_flags {
	DESCRIPTOR_NAMED = 1, /* names follow, and reach the root */
	DESCRIPTOR_DELETED = 2,
	DESCRIPTOR_PSEUDO = 4, /* not in any directory: the one name is the file system's label */
	DESCRIPTOR_LINK = 8,   /* the one name is the text of the link in /proc */
};

/* Followed by the components of the path, the last one first, each ending in a NUL. */
struct descriptor_info {
	u64 inode;  /* this and the next only of a pseudo file */
	u32 magic;  /* of the file system */
	u32 device; /* st_rdev, in the kernel's 12:20 form */
	u16 mode;
	u16 family; /* of a socket */
	u16 protocol;
	u16 flags;
};

struct descriptor_detail {
	union {
		struct {
			u8 local[16];
			u8 remote[16];
			u16 local_port;
			u16 remote_port;
			u32 state;
		} inet;
		struct {
			u64 peer_inode;
			u32 path_size;
			char path[UNIX_PATH_SIZE];
		} local;
		u32 netlink_port;
		struct {
			u64 count;
			u32 id;
			u32 semaphore;
		} event;
		u64 signal_mask;
		u32 pid;
		u32 pty_index;
	};
};

/* Whether its si_fd counts. The signal is SIGIO with a POLL_ code, or any with SI_SIGIO. */
static inline bool signal_has_descriptor(int number, int code)
{
	return code == -5 || (number == 29 && code >= 1 && code <= 6);
}
