/* Makes targets pause while a ring is crowded; see abi/pacing.h. */
#pragma once

#include "abi/pacing.h"
#include "bpf/spoor_task.h"
#include "bpf/threads.h"

#define PAUSE_TURN_LIMIT (1 << 23)

/* A longer gap between two turns of a pause is time in which the thread did not run. */
#define LONGEST_TURN 200000

struct pacing pacing;
u64 reader_task; /* the kernel's address of the thread that empties the rings */

DOORBELL(priority_doorbell);

/* That thread runs this once. */
SEC("raw_tp")
int note_reader_task(void *context)
{
	reader_task = bpf_get_current_task();
	return 0;
}

static __always_inline u32 *owed_pause(void)
{
	return &pacing.pauses[bpf_get_smp_processor_id() % PAUSE_SLOTS];
}

static __always_inline void note_fill(u64 fill, u32 ring_size)
{
	if (fill <= ring_size / 2)
		return;
	if (SETTING(waits_for_room))
		*owed_pause() = pause_for(fill, ring_size);
	if (!pacing.is_crowded)
		pacing.is_crowded = true;
}

/* For a CPU, a disk or a lock, whose holder the targets may be keeping from a CPU. */
static __always_inline bool is_queued(u64 address)
{
	struct task_struct *task = (void *)address;
	u32 state = BPF_CORE_READ(task, __state);

	return !state || state & TASK_UNINTERRUPTIBLE;
}

/*
 * Returns why nobody may pause, or 0. The main thread counts too, as it may hold a lock that the
 * reader needs. Global, like the next ones, so that it is verified once a program.
 */
__noinline u32 pause_refusal(void)
{
	if (spoor_is_stopped())
		return CAUSE_STOPPED;
	return stall_cause(&pacing, bpf_ktime_get_ns(),
			   !reader_task || is_queued(reader_task) || is_queued(spoor_task));
}

/* Nearly every program has this, so it leaves the other refusals to the threads that pause. */
__noinline int explain_loss(void)
{
	note_loss_cause(&pacing, spoor_is_stopped() ? CAUSE_STOPPED : 0, SETTING(waits_for_room));
	return 0;
}

/* A real-time thread would keep the reader from its CPU for good. */
static __always_inline void have_reader_outrank(struct task_struct *task)
{
	u32 priority = task->rt_priority;

	if (priority <= pacing.real_time_priority)
		return;
	pacing.real_time_priority = priority;
	ring_bell(&priority_doorbell);
}

struct pause {
	u64 now;
	u64 end;
	u64 spun;
};

static long pause_is_over(u64 turn, struct pause *pause)
{
	const volatile struct pacing *state = &pacing;
	u64 now = bpf_ktime_get_ns();

	if (now - pause->now < LONGEST_TURN)
		pause->spun += now - pause->now;
	pause->now = now;
	return !state->is_crowded || state->is_stalled || now > pause->end;
}

__noinline int take_owed_pause(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 *owed = owed_pause();

	if (!*owed || !is_traced(task, tid_of(task)))
		return 0;

	u64 now = bpf_ktime_get_ns();
	struct pause pause = { now, now + *owed };
	u32 refusal = pause_refusal();

	*owed = 0;
	have_reader_outrank(task);
	if (refusal) {
		note_crowding_cause(&pacing, refusal);
		return 0;
	}
	bpf_loop(PAUSE_TURN_LIMIT, pause_is_over, &pause, 0);
	__sync_fetch_and_add(&pacing.time_paused, pause.spun);
	return 0;
}

/* For a thread that is on its way back to user space, and holds no ring. */
static __always_inline void keep_pace(void)
{
	if (SETTING(waits_for_room) && pacing.is_crowded)
		take_owed_pause();
}
