/*
 * The kernel runs a hook at most once at a time on each CPU, and from Linux 7.0 on a thread can be
 * preempted in one, or sleep there. Until it has left, all other threads on that CPU skip the hook.
 *
 * That guard belongs to the attached program, not to what it tail-calls. So such a hook is not
 * attached itself. Several copies of a small program are, and the first of them that a thread gets
 * into runs the hook. Each copy costs every event on the machine a little, so there are few at
 * first, and spoor adds more as soon as a thread finds the first occupied.
 *
 * A crowd of threads can spend so much of its time in the hooks on calls that it outruns that.
 * Those two can have a backstop in place of their spare copies: the same code on perf's form of the
 * tracepoint, where no thread is ever preempted.
 */
#pragma once

#include "abi/integers.h"

#define COPIED_HOOK_LIMIT 16
#define COPY_LIMIT 255
#define RANK_LIMIT 4

/* These have the first numbers, and rank 0. */
enum {
	HOOK_CALL_ENTRY,
	HOOK_CALL_EXIT,
	CALL_HOOK_COUNT
};

#define BACKSTOP_COPY 1

/* A constant in the small program, which the loader replaces with its identity. */
#define COPY_IDENTITY 0x7fff0100

union copy_identity {
	struct {
		u8 copy;
		u8 hook;
		u8 rank; /* differs among the hooks on one tracepoint, whose copies may mingle */
	};
	u32 bits;
};

enum growth {
	GROWTH_READY,
	GROWTH_UNDER_WAY,
	GROWTH_STALLED, /* spoor is stopped, or cannot add more, so nobody is to wait for it */
};

struct copy_state {
	u32 count;
	u32 deepest; /* the latest copy that has run the hook since user space cleared this */
	u32 growth;
	bool has_backstop;
	bool backstop_is_first; /* as perf had the tracepoint before spoor came */
	u64 fallback_runs;	/* the events that the first missed, and another took */
} __attribute__((aligned(64)));

/* Passing them all is then as rare as getting this deep four times in a row. */
static inline u32 copies_needed(u32 deepest)
{
	return deepest < COPY_LIMIT / 4 ? 4 * deepest + 4 : COPY_LIMIT;
}
