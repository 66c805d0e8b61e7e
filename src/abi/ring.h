/*
 * Memory that the kernel programs share with the reader.
 *
 * Rings are plain array maps, not BPF ring buffers: a record of unknown length is built in place,
 * with no lock, helper call or second copy, and the reader can see that one is under way, which
 * makes the merge exact. A record never wraps; it runs on into slack after the ring's end, and the
 * bytes that it would have covered at the start stay unused.
 */
#pragma once

#include "abi/fetch.h"
#include "abi/hook_copies.h"
#include "abi/pacing.h"
#include "abi/settings.h"

#define CACHE_LINE 64

struct ring {
	u64 head;  /* bytes ever written */
	u32 busy;  /* set before a record's time is read, cleared once it is in `head` */
	u32 rang;  /* the doorbell has been rung since the reader last came */
	u64 time;  /* the latest reading of the clock; see bpf/clock.h */
	u32 index; /* in its map */
	u8 to_next_line[CACHE_LINE - 28];
	u64 tail; /* bytes ever read */
	u8 to_state[CACHE_LINE - 8];
	struct fetch_state fetch;
	u8 data[] __attribute__((aligned(CACHE_LINE)));
};

/* Task events may interrupt one another, so they have two rings for each that calls have. */
#define TASK_RINGS_PER_CPU 2
#define TASK_RECORD_LIMIT 192 /* the slack of such a ring */
#define CPU_LIMIT 8192	      /* the largest CONFIG_NR_CPUS */

struct cpu_state {
	u32 has_sleeper;       /* a thread waits for a page in a call hook */
	u32 hotplugs;	       /* how often it has gone offline or come online */
	u32 hotplugs_answered; /* how many of those the sources have followed */
	u64 fault_ends;	       /* of all threads, as far as the kernel ran the program */
} __attribute__((aligned(CACHE_LINE)));

/* One byte a thread. Only the thread itself changes it while it is not 0. */
enum thread_flags {
	THREAD_TRACED = 1,
	THREAD_AWAITS_EXEC = 2,
	THREAD_HAS_LOSS = 4, /* there is an entry in the map of losses */

	THREAD_CALL_RECORDED = 8,
	THREAD_CALL_COLD = 16,
	THREAD_CALL_SKIPPED = 32, /* its exit is not to be recorded */
	THREAD_CALL_TIMED = 64,	  /* see bpf/timing.h */
	THREAD_CALL_MASK = 120,

	THREAD_BEGAN_EARLIER = 128, /* it may be in a call whose entry the hook has not seen */
};

#define THREAD_LIMIT (1U << 22)	       /* PID_MAX_LIMIT */
#define STORED_THREAD_LIMIT (1U << 17) /* see bpf/thread_storage.h */

/* Neighbouring ids get different cache lines, as each thread writes its byte on every call. */
static inline u32 thread_index(u32 tid)
{
	return (tid << 16 | (tid >> 6 & 0xffff)) & (THREAD_LIMIT - 1);
}

static inline u32 thread_at_index(u32 index)
{
	return index >> 16 | (index & 0xffff) << 6;
}

/* Made-up helper numbers, which the loader replaces with the kernel's functions. */
#define CALL_PREEMPT_DISABLE 0x7fff0001
#define CALL_PREEMPT_ENABLE 0x7fff0002
#define CALL_READ_ONLY_CAST 0x7fff0003
#define CALL_TASK_FROM_PID 0x7fff0004
#define CALL_TASK_RELEASE 0x7fff0005

/* A constant that it replaces with 1 in a sleepable program, and else with 0. */
#define IS_SLEEPABLE 0x7fff0101

#define CLOCK_NOTE_COUNT 64

/* The latest moments at which the time of day may have been set; see capture/clock_watch.h. */
struct clock_notes {
	u64 count;
	struct clock_note {
		u64 time;
		s64 tai_offset; /* CLOCK_TAI less the clock of records, just before */
	} ring[CLOCK_NOTE_COUNT];
};

static inline void add_clock_note(volatile struct clock_notes *notes, u64 time, s64 tai_offset)
{
	u64 count = notes->count;

	notes->ring[count % CLOCK_NOTE_COUNT].time = time;
	notes->ring[count % CLOCK_NOTE_COUNT].tai_offset = tai_offset;
	__sync_lock_test_and_set(&notes->count, count + 1);
}

struct counters {
	s64 live_threads;
	u64 losses_noted;    /* grows whenever a dead thread leaves losses behind */
	u64 unplaced_events; /* lost with no room to note by whom */
	u64 unplaced_results;
	u64 command_signals; /* those sent to the command since user space cleared this */
	u64 overflowed_completions;
	u64 unwatched_faults; /* on a CPU that had just come online */
	u64 unended_faults;   /* that were completed, but whose end was not seen */
	u64 calls_without_start;
	u64 untimed_waits; /* that found no room; see bpf/early_entries.h */
	u64 files_named;
	u32 command_pid;
	u32 clock_ring;	   /* see bpf/clock.h */
	u64 command_execs; /* counted only for the next function */
	struct clock_notes clock_notes;
};

/* For -b execve: takes note of one, and says whether tracing ends there. */
static inline bool exec_detaches(volatile struct counters *counters, u32 pid)
{
	return pid != counters->command_pid || counters->command_execs++;
}
