/* What an id among a call's values stood for at that moment. */
#pragma once

#include "abi/record.h"

/* The four after the first are in the order of the kernel's enum pid_type. */
enum id_role {
	ID_CALLER, /* the calling thread, whatever the number */
	ID_THREAD,
	ID_PROCESS,
	ID_GROUP,
	ID_SESSION,
	ID_PROCESS_OR_GROUP, /* as for kill(): below -1, it is a group */
	ID_PIDFD,
};

/* What FETCH_TASK asks. */
enum task_aspect {
	TASK_NAMES,
	TASK_NAMESPACES,
};

struct task_names {
	u32 outer_id; /* in spoor's PID namespace; 0 if nothing had the id in that role */
	u32 unused;
	char comm[COMM_SIZE]; /* of a thread or a process */
};

struct task_names_piece {
	struct piece head;
	struct task_names names;
};

/* In the order of printing. */
enum namespace_kind {
	NAMESPACE_CGROUP,
	NAMESPACE_IPC,
	NAMESPACE_MOUNT,
	NAMESPACE_NETWORK,
	NAMESPACE_PID,
	NAMESPACE_TIME,
	NAMESPACE_UTS,
	NAMESPACE_USER,
	NAMESPACE_KIND_COUNT
};

struct task_namespaces {
	u32 inodes[NAMESPACE_KIND_COUNT]; /* 0 for those that an ending thread has left */
};

/* For the larger of the two pieces, and the padding that is cleared after it. */
#define TASK_PIECE_ROOM (sizeof(struct piece) + sizeof(struct task_namespaces) + sizeof(u64))

/* As under /proc/PID/ns. */
static inline const char *namespace_name(enum namespace_kind kind)
{
	static const char *const names[] = { "cgroup", "ipc",  "mnt", "net",
					     "pid",    "time", "uts", "user" };

	return names[kind];
}

struct task_id {
	u32 role;
	int number;
};

/* Turns ID_PROCESS_OR_GROUP into one of the two. */
static inline __attribute__((always_inline)) struct task_id plain_id(struct task_id id)
{
	if (id.role != ID_PROCESS_OR_GROUP)
		return id;
	return id.number < -1 ? (struct task_id){ ID_GROUP, (int)-(u32)id.number }
			      : (struct task_id){ ID_PROCESS, id.number };
}

static inline __attribute__((always_inline)) u64 task_key(struct task_id id)
{
	return (u64)id.role << 32 | (u32)id.number;
}

/* Pids and descriptors are below this. */
#define OWNER_LIMIT (1U << 28)

/* The key of a descriptor's pieces. */
static inline __attribute__((always_inline)) u64 descriptor_key(struct task_id owner, int fd)
{
	if (owner.role == ID_CALLER)
		return (s64)fd;
	return ((u64)owner.role * OWNER_LIMIT + owner.number % OWNER_LIMIT) << 32 | (u32)fd;
}
