/* Finds what has an id in a thread's PID namespace, as the kernel's find_pid_ns() does. */
#pragma once

#include "abi/task_ids.h"
#include "bpf/kernel_files.h"
#include "bpf/threads.h"

#define TREE_SLOTS 64
#define TREE_HEIGHT 4 /* enough for 22 bits */
#define TREE_NODE_TAG 2

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct xa_node {
	unsigned char shift;
	void *slots[TREE_SLOTS];
};

struct xarray {
	void *xa_head;
};

struct idr {
	struct xarray idr_rt;
};

struct pid_namespace___ids {
	struct idr idr;
};

#pragma clang attribute pop

static __always_inline u64 word_at(const void *address)
{
	u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

static __always_inline bool can_find_pids(void)
{
	return bpf_core_field_exists(((struct pid_namespace___ids *)0)->idr.idr_rt.xa_head);
}

/* Inline, as all that plans run: on Linux 6.1 they leave no stack for another frame. */
static __always_inline struct pid *find_pid(struct pid *user, int number)
{
	if (!can_find_pids())
		return NULL;

	u32 level = PEEK(user, level);
	struct pid_namespace___ids *namespace = id_at_level(user, level).ns;
	u64 entry = (u64)PEEK(namespace, idr.idr_rt.xa_head);

	for (int depth = 0; depth < TREE_HEIGHT && entry % 4 == TREE_NODE_TAG; depth++) {
		struct xa_node *node = (struct xa_node *)(entry - TREE_NODE_TAG);
		u32 slot = ((u32)number >> (PEEK(node, shift) & 31)) % TREE_SLOTS;

		entry = word_at(ADDRESS_OF(node, slots) + slot * sizeof(u64));
	}
	/* The walk ignores the bits that lie above the tree. */
	return number > 0 && id_at_level((struct pid *)entry, level).nr == number
		       ? (struct pid *)entry
		       : NULL;
}

/* One that has this id in this role, which is at most ID_SESSION; or NULL. */
static __always_inline struct task_struct *task_with(struct pid *pid, u32 role)
{
	u32 type = role - ID_THREAD;
	u64 link = word_at(ADDRESS_OF(pid, tasks) + type * sizeof(struct hlist_head));

	return link ? (struct task_struct *)(link - type * sizeof(struct hlist_node) -
					     bpf_core_field_offset(struct task_struct, pid_links))
		    : NULL;
}

/* Returns 0 for one that spoor's namespace cannot see. */
static __always_inline u32 pid_number(struct pid *pid)
{
	if (PEEK(pid, level) < SETTING(pid_level))
		return 0;

	struct upid id = id_at_level(pid, SETTING(pid_level));

	return !SETTING(pid_level) || (u64)id.ns == SETTING(pid_namespace) ? id.nr : 0;
}
