/*
 * Copying a stack is the quickest way to capture it, unless most of it is buffers. For such stacks
 * the kernel programs are told where each frame keeps its saved registers, and copy only those.
 * A wrong hint can cut a backtrace, but not falsify it. Zeroed, it has given none.
 */
#pragma once

#include "stack/backtraces.h"

#define RECENT_HINT_COUNT 256

struct frame_hints {
	void (*give)(void *context, const struct hint_key *key, const struct frame_hint *hint);
	void *context;

	struct {
		u64 image;
		u64 time;
		u32 stack;
	} recent[RECENT_HINT_COUNT];
};

/* Gives hints for the stack that has just been unwound, if they would pay. */
void frame_hints_consider(struct frame_hints *hints, const struct backtraces *backtraces,
			  const struct raw_stack *raw, u32 stack, u64 time);
