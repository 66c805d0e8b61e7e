/*
 * Slows the targets to the reader's pace, so that no ring overflows.
 *
 * A record that leaves its ring over half full makes its CPU owe a pause, which grows with the
 * excess. The next target on that CPU that returns from a call, a user probe or a page fault spins
 * for that long, or until no ring is crowded. BPF cannot sleep on demand, and on many kernels
 * cannot be preempted, so each pause is short. The other half of the ring then lasts for thousands
 * of them, between which the scheduler can run the reader.
 *
 * Nobody pauses for a spoor that makes no progress. The ptrace back end keeps the same rules.
 */
#pragma once

#include "abi/integers.h"

/* In nanoseconds. The first two add up to the 100 ms after which no thread waits. */
#define LONGEST_PAUSE 40000000ULL /* for a ring that is full */
#define LONGEST_SILENCE 60000000ULL

/* A reader that is in the queue for a CPU, a disk or a lock in the kernel comes back by itself. */
#define LONGEST_QUEUEING 2000000000ULL

#define PAUSE_SLOTS 256

enum loss_cause {
	CAUSE_STOPPED = 1 << 0,
	CAUSE_BACKLOG_FULL = 1 << 1,
	CAUSE_DETACHING = 1 << 2,
	CAUSE_BLOCKED = 1 << 3, /* asleep, as on a FUSE server that does not answer */
	CAUSE_STARVED = 1 << 4,
	CAUSE_DROP_CHOSEN = 1 << 5,
	CAUSE_NO_PAUSE = 1 << 6, /* nothing was wrong with the reader */
	CAUSE_MARK_BUFFER = 1 << 7,
	CAUSE_NO_RING = 1 << 8, /* none was full */
};

struct pacing {
	u32 is_crowded; /* every call on the machine reads it, so it has a cache line to itself */

	/* From the reader. */
	u64 heartbeat __attribute__((aligned(64))); /* when it was last at work */
	u32 delay_cause;			    /* why it is not emptying the rings, or 0 */
	u32 is_stalled;				    /* and that will not change soon */

	/* From the targets. */
	u32 crowding_cause; /* the reader clears it with `is_crowded` */
	u32 loss_causes;
	u64 time_paused;
	u32 real_time_priority;	 /* the highest among the threads that have paused */
	u32 pauses[PAUSE_SLOTS]; /* owed, by CPU */
};

static inline u64 pause_for(u64 fill, u32 ring_size)
{
	u32 half = ring_size / 2;

	return fill > half ? (fill - half) * LONGEST_PAUSE / half : 0;
}

/* Whether the reader's threads have to be looked at. */
static inline bool reader_is_silent(const volatile struct pacing *pacing, u64 now)
{
	return now > pacing->heartbeat + LONGEST_SILENCE;
}

/* Returns why nobody may pause for a spoor that is not stopped, or 0. */
static inline u32 stall_cause(const volatile struct pacing *pacing, u64 now, bool is_queued)
{
	if (pacing->is_stalled)
		return pacing->delay_cause;
	if (!reader_is_silent(pacing, now))
		return 0;
	if (!is_queued)
		return CAUSE_BLOCKED;
	return now > pacing->heartbeat + LONGEST_QUEUEING ? CAUSE_STARVED : 0;
}

/* The rings are still full for a moment after their cause is gone, so it is remembered. */
static inline void note_crowding_cause(volatile struct pacing *pacing, u32 cause)
{
	if (cause && !pacing->crowding_cause)
		pacing->crowding_cause = cause;
}

/* `refusal` is why nobody may pause now, or 0. */
static inline void note_loss_cause(volatile struct pacing *pacing, u32 refusal, bool waits)
{
	u32 cause = refusal ?: pacing->delay_cause ?: pacing->crowding_cause;

	if (!pacing->is_crowded)
		cause = CAUSE_NO_RING;
	else if (!cause)
		cause = waits ? CAUSE_NO_PAUSE : CAUSE_DROP_CHOSEN;
	else
		note_crowding_cause(pacing, cause);
	if (!(pacing->loss_causes & cause))
		pacing->loss_causes |= cause;
}
