/* Makes targets pause while a ring is crowded; see abi/pacing.h. */
#pragma once

#include "abi/pacing.h"
#include "bpf/spoor_task.h"
#include "bpf/threads.h"

#define PAUSE_TURN_LIMIT (1 << 23)

struct task_struct___pacing {
	unsigned int rt_priority;
} __attribute__((preserve_access_index));

struct pacing pacing;

DOORBELL(priority_doorbell);

static __always_inline u32 *owed_pause(void)
{
	return &pacing.pauses[bpf_get_smp_processor_id() % PAUSE_SLOTS];
}

static __always_inline void note_fill(u64 fill, u32 ring_size)
{
	u32 half = ring_size / 2;

	if (!settings.waits_for_room || fill <= half)
		return;
	*owed_pause() = (fill - half) * LONGEST_PAUSE / half;
	if (!pacing.is_crowded)
		pacing.is_crowded = true;
}

static __always_inline u32 pause_refusal(u64 now)
{
	if (spoor_is_stopped())
		return REFUSED_STOPPED;
	return now > pacing.heartbeat + STALL_SECONDS * 1000000000ULL ? REFUSED_STALLED : 0;
}

/* A real-time thread would keep the reader from its CPU for good. */
static __always_inline void have_reader_outrank(struct task_struct *task)
{
	u32 priority = ((struct task_struct___pacing *)task)->rt_priority;

	if (priority <= pacing.real_time_priority)
		return;
	pacing.real_time_priority = priority;
	ring_bell(&priority_doorbell);
}

static long pause_is_over(u64 turn, const u64 *end)
{
	return !*(volatile u32 *)&pacing.is_crowded || bpf_ktime_get_ns() > *end;
}

/* Global, so that it is verified once a program. */
__noinline int take_owed_pause(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u8 *flags = thread_flags(tid_of(task));
	u32 *owed = owed_pause();

	if (!*owed || !flags || !is_target(task, *flags))
		return 0;

	u64 now = bpf_ktime_get_ns(), end = now + *owed;
	u32 refusal = pause_refusal(now);

	*owed = 0;
	have_reader_outrank(task);
	if (refusal) {
		pacing.refusals |= refusal;
		return 0;
	}
	bpf_loop(PAUSE_TURN_LIMIT, pause_is_over, &end, 0);
	return 0;
}

/* For a thread that is on its way back to user space, and holds no ring. */
static __always_inline void keep_pace(void)
{
	if (settings.waits_for_room && pacing.is_crowded)
		take_owed_pause();
}
