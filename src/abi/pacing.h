/*
 * Slows the targets to the reader's pace, so that no ring overflows.
 *
 * A record that leaves its ring over half full makes its CPU owe a pause, which grows with the
 * excess. The next target on that CPU that returns from a call, a user probe or a page fault spins
 * for that long, or until no ring is crowded. BPF cannot sleep on demand, and on many kernels
 * cannot be preempted, so each pause is short. The other half of the ring then lasts for thousands
 * of them, between which the scheduler can run the reader.
 */
#pragma once

#include "abi/integers.h"

#define LONGEST_PAUSE 40000000ULL /* nanoseconds, for a ring that is full */
#define PAUSE_SLOTS 256

/* A reader that waits for the disk, or for its turn among many threads, is back sooner. */
#define STALL_SECONDS 2

/* Why a thread did not pause. */
enum pause_refusal {
	REFUSED_STOPPED = 1,
	REFUSED_STALLED = 2,
};

struct pacing {
	u32 is_crowded; /* every call on the machine reads it, so it has a cache line to itself */
	u64 heartbeat __attribute__((aligned(64))); /* when the reader last emptied a ring */
	u32 refusals;
	u32 real_time_priority;	 /* the highest among the threads that have paused */
	u32 pauses[PAUSE_SLOTS]; /* owed, by CPU */
};
