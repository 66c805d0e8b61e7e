/*
 * What the hooks keep for a thread from one to the next, until it exits.
 *
 * These are hash maps, not the kernel's task storage. Linux 6.18 frees that with migration off and
 * waits for an RCU barrier meanwhile, which deadlocks with taking that CPU offline.
 */
#pragma once

#include "abi/running_calls.h"
#include "bpf/shared.h"

#define KNOWN_AREAS 4

struct area {
	u64 start;
	u64 end;
	u64 offset;
	u32 region;
	u32 file;
};

struct fault_start {
	u64 address;
	u64 time;
	u64 error_code;
	u64 completed; /* the thread's faults before this one */

	/* Where the thread's last faults were, while the mappings stay as they are. */
	u64 memory;
	u32 changes;
	u32 next_area;
	struct area areas[KNOWN_AREAS];
};

/* User space sizes them. The key is the task's address, as execve can change its id. */
GROWING_HASH(timings, 1, u64, struct timing);
GROWING_HASH(fault_starts, 1, u64, struct fault_start);

/* The first value of these and others: it is too large for the stack. */
u8 blank_storage[sizeof(struct timing)];
_Static_assert(sizeof(struct fault_start) <= sizeof(blank_storage), "it serves for both");

static __always_inline void *storage_find(void *map, struct task_struct *task)
{
	return bpf_map_lookup_elem(map, &task);
}

static __always_inline void *storage_get(void *map, struct task_struct *task)
{
	void *found = bpf_map_lookup_elem(map, &task);

	if (found)
		return found;
	bpf_map_update_elem(map, &task, blank_storage, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, &task);
}

static __always_inline void storage_drop(struct task_struct *task)
{
	if (SETTING(times_calls))
		bpf_map_delete_elem(&timings, &task);
	if (SETTING(watches_faults))
		bpf_map_delete_elem(&fault_starts, &task);
}
