/* The program that is attached in a hook's place, and who takes an event; see abi/hook_copies.h. */
#pragma once

#include "bpf/threads.h"

#define SPARE_COPIES 2
#define WAKING_TIMEOUT 5000000 /* nanoseconds */
#define GROWING_TIMEOUT 50000000

/* How far a thread's event has come. The last copy clears it, if the thread gets there. */
struct progress {
	u8 hook;
	u8 copies_passed;
};

/* By rank. */
THREAD_TABLE(copy_progress);

/* The loader gives each hook a map of its own in place of this one. */
MAP(copied_hook, PROG_ARRAY, 1, u32, u32);

DOORBELL(copy_doorbell);

/* The bytes are `may_goto +1`, which lets the verifier accept a loop. Older compilers lack it. */
static __always_inline bool may_go_on(void)
{
	u32 may;

	asm volatile("%0 = 0\n .byte 0xe5, 0, 1, 0, 0, 0, 0, 0\n %0 = 1" : "=w"(may));
	return may;
}

/* While this CPU waits, no further thread on it can be preempted in a copy. */
static __always_inline void await_copies(volatile struct copy_state *state, u32 copy)
{
	u64 start = bpf_ktime_get_ns();

	pin();
	while (state->count <= copy + SPARE_COPIES && state->growth != GROWTH_STALLED &&
	       may_go_on()) {
		if (bpf_ktime_get_ns() - start >
		    (state->growth == GROWTH_UNDER_WAY ? GROWING_TIMEOUT : WAKING_TIMEOUT))
			state->growth = GROWTH_STALLED;
	}
	unpin();
}

static __always_inline void note_fallback_run(volatile struct copy_state *state, u32 copy)
{
	__sync_fetch_and_add(&state->fallback_runs, 1);
	if (copy > state->deepest) {
		state->deepest = copy;
		if (copies_needed(copy) > state->count)
			ring_bell(&copy_doorbell);
	}
	if (copy >= SPARE_COPIES && state->count <= copy + SPARE_COPIES)
		await_copies(state, copy);
}

static __always_inline struct progress *progress_in(u32 rank)
{
	return thread_slot(&copy_progress, rank, bpf_get_current_task_btf()->pid,
			   sizeof(struct progress));
}

/* Each exit then finds progress of its own call alone. */
static __always_inline void clear_other_ranks(void)
{
	for (u32 rank = 1; rank < RANK_LIMIT && rank < SETTING(rank_count); rank++) {
		struct progress *progress = progress_in(rank);

		if (progress)
			progress->copies_passed = 0;
	}
}

/* Copies run in order, so progress beyond this one is that of an earlier event. */
static __always_inline bool is_first_copy(volatile struct copy_state *state,
					  union copy_identity own, struct progress *progress,
					  u32 passed)
{
	u32 count = state->count;

	if (own.copy >= count)
		return false;
	*progress = (struct progress){ own.hook, own.copy + 1U < count ? own.copy + 1 : 0 };
	if (passed && passed <= own.copy)
		return false;
	if (own.copy)
		note_fallback_run(state, own.copy);
	return true;
}

/* For the one copy and its backstop, which can be in either order. */
static __always_inline bool is_first_of_two(volatile struct copy_state *state,
					    union copy_identity own, struct progress *progress,
					    u32 passed)
{
	bool is_first = !passed || passed == own.copy + 1U;
	bool is_usually_first = state->backstop_is_first == (own.copy == BACKSTOP_COPY);

	*progress = (struct progress){ own.hook, is_first ? own.copy + 1 : 0 };
	if (is_first && !is_usually_first)
		__sync_fetch_and_add(&state->fallback_runs, 1);
	else if (!is_first && is_usually_first)
		state->backstop_is_first = own.copy != BACKSTOP_COPY;
	return is_first;
}

static __always_inline bool takes_event(union copy_identity own, bool is_backstop)
{
	volatile struct copy_state *state = &copy_states[own.hook % COPIED_HOOK_LIMIT];
	struct progress *progress = progress_in(own.rank);

	if (!progress || (is_backstop && !state->has_backstop))
		return false;

	u32 passed = progress->hook == own.hook ? progress->copies_passed : 0;
	bool is_first = is_backstop || (!own.copy && state->has_backstop)
				? is_first_of_two(state, own, progress, passed)
				: is_first_copy(state, own, progress, passed);

	if (is_first && own.hook == HOOK_CALL_ENTRY)
		clear_other_ranks();
	return is_first;
}

static __always_inline bool backstop_takes_event(u8 hook)
{
	return takes_event((union copy_identity){ .copy = BACKSTOP_COPY, .hook = hook }, true);
}

SEC("?tp_btf/any")
int hook_copy(void *context)
{
	if (takes_event((union copy_identity){ .bits = LOADED_CONSTANT(COPY_IDENTITY) }, false))
		bpf_tail_call(context, &copied_hook, 0);
	return 0;
}
