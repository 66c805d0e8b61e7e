/*
 * Reading the clock is a quarter of what a call's records cost. If no time is shown, it only puts
 * records in order, and those of a lone thread that keeps to one ring are in order already. They
 * reuse the time of the one before. `counters.clock_ring` is that ring's index plus one, until any
 * other record is made.
 */
#pragma once

#include "bpf/shared.h"

static __always_inline bool may_reuse_time(void)
{
	return VARIANT < VARIANT_RECORD && SETTING(hides_times);
}

static __always_inline u64 record_time(void)
{
	u64 now = bpf_ktime_get_ns();

	barrier();
	if (may_reuse_time())
		*(volatile u32 *)&counters.clock_ring = 0;
	return now;
}

/* Marks in shared memory always have true times, and must fall between the right calls. */
static __always_inline u64 call_time(struct ring *ring)
{
	if (!may_reuse_time() || counters.live_threads != 1 || mark_state.watches_names)
		return bpf_ktime_get_ns();
	if (*(volatile u32 *)&counters.clock_ring == ring->index + 1)
		return ring->time;
	/* Locked, so that a record from another CPU is either earlier or ends the reuse. */
	__sync_lock_test_and_set(&counters.clock_ring, ring->index + 1);
	return ring->time = bpf_ktime_get_ns();
}
