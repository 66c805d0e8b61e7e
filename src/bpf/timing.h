/* Times calls in the kernel, for counting them there and for dropping the fast ones. */
#pragma once

#include "abi/totals.h"
#include "bpf/thread_storage.h"

MAP(totals, PERCPU_ARRAY, 1, u32, struct call_totals);
MAP_WITH_FLAGS(high_totals, PERCPU_HASH, BPF_F_NO_PREALLOC, HIGH_NUMBER_LIMIT, struct counted_call,
	       sizeof(struct call_totals));

static __always_inline bool timing_is_on(void)
{
	return SETTING(times_calls);
}

/* This and the next are not inlined, as the key would take stack that the call hooks need. */
static __noinline struct timing *timing_of(struct task_struct *task)
{
	return storage_find(&timings, task);
}

static __noinline struct timing *own_timing(void)
{
	return storage_get(&timings, bpf_get_current_task_btf());
}

/* `start` is 0 for a call that begins now. */
static __always_inline bool timing_start(u32 abi, u32 slot, u64 start)
{
	struct timing *timing = own_timing();

	if (!timing)
		return false;
	timing->abi = abi;
	timing->slot = slot;
	timing->held_size = 0;
	/* A switch between these would count as time off the CPU before the call began. */
	pin();
	timing->off_cpu = 0;
	timing->entered = bpf_ktime_get_ns();
	if (start) {
		timing->off_cpu = timing->entered - start;
		timing->entered = start;
	}
	unpin();
	return true;
}

static __always_inline bool timing_hold(const struct record *record, u64 size)
{
	struct timing *timing = timing_of(bpf_get_current_task_btf());

	barrier_var(size);
	if (!timing || size >= HELD_LIMIT)
		return false;
	bpf_probe_read_kernel(timing->held, size, record);
	timing->held_size = size;
	return true;
}

static __always_inline struct call_totals *totals_of(struct counted_call call)
{
	u32 index = call_totals_index(call.abi, call.slot, call.failed);
	struct call_totals *sum = NULL;

	if (call.number) {
		bpf_map_update_elem(&high_totals, &call, blank_storage, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&high_totals, &call);
	}
	return sum ?: bpf_map_lookup_elem(&totals, &index);
}

static __always_inline void timing_count(const struct timing *timing, u32 number, u64 time,
					 bool failed)
{
	struct call_totals one = { 1, time, time, time };

	pin();

	struct call_totals *sum =
		totals_of(counted_call(timing->abi, timing->slot, number, failed));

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

	if (arriving && arriving->switched_out > arriving->entered) {
		arriving->off_cpu += bpf_ktime_get_ns() - arriving->switched_out;
		arriving->switched_out = 0;
	}
}
