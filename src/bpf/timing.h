/* Times calls in the kernel, for counting them there and for dropping the fast ones. */
#pragma once

#include "bpf/shared.h"

#define HELD_LIMIT 1024

struct timing {
	u64 entered;
	u64 switched_out;
	u64 off_cpu;
	u32 abi;
	u32 slot;
	u64 held_size;
	u8 held[HELD_LIMIT]; /* the entry's record, until the call proves slow */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct timing);
} timings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct call_totals));
} totals SEC(".maps");

static __always_inline bool timing_is_on(void)
{
	return RARE(counts_only) || RARE(measures_cpu_time) || RARE(shortest_call);
}

static __always_inline struct timing *timing_of(struct task_struct *task)
{
	return bpf_task_storage_get(&timings, task, NULL, 0);
}

static __always_inline bool timing_start(u32 abi, u32 slot, bool began_earlier)
{
	struct timing *timing = bpf_task_storage_get(&timings, bpf_get_current_task_btf(), NULL,
						     BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!timing)
		return false;
	timing->abi = abi;
	timing->slot = slot;
	timing->held_size = 0;
	timing->off_cpu = 0;
	timing->entered = bpf_ktime_get_ns();
	if (began_earlier) {
		timing->off_cpu = timing->entered - counters.attach_time;
		timing->entered = counters.attach_time;
	}
	return true;
}

static __always_inline bool timing_hold(const struct record *record, u64 size)
{
	struct timing *timing = timing_of(bpf_get_current_task_btf());

	barrier_var(size);
	if (!timing || size > HELD_LIMIT)
		return false;
	bpf_probe_read_kernel(timing->held, size, record);
	timing->held_size = size;
	return true;
}

static __always_inline void timing_count(const struct timing *timing, u64 time, bool failed)
{
	u32 index = call_totals_index(timing->abi - ABI_NATIVE, timing->slot, failed);
	struct call_totals one = { 1, time, time, time };

	pin();

	struct call_totals *sum = bpf_map_lookup_elem(&totals, &index);

	if (sum)
		call_totals_add(sum, &one);
	unpin();
}

static __always_inline void timing_switch(struct task_struct *previous, struct task_struct *next)
{
	struct timing *leaving = timing_of(previous);

	if (leaving)
		leaving->switched_out = bpf_ktime_get_ns();

	struct timing *arriving = timing_of(next);

	if (arriving && arriving->switched_out > arriving->entered)
		arriving->off_cpu += bpf_ktime_get_ns() - arriving->switched_out;
}
