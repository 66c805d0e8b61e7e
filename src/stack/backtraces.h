/* Turns what was captured of a stack into the id of a backtrace, and defines each new one. */
#pragma once

#include "abi/stack.h"
#include "stack/frames.h"

#define DEFAULT_FRAME_LIMIT 4096

/* A return address that a return probe has replaced on the stack. */
struct hidden_return {
	u64 slot;
	u64 address;
};

struct raw_stack {
	const u64 *kernel_chain;
	size_t kernel_count;
	bool kernel_chain_is_full;

	/* The user's part starts at the registers' ip, and is absent without them. */
	const struct user_registers *registers;
	const u64 *user_chain; /* if set, the return addresses, and nothing is unwound */
	size_t user_count;
	const struct stack_chunk *chunks;
	size_t chunk_count;
	const struct hidden_return *hidden;
	size_t hidden_count;

	bool crowded;	    /* see COPY_CROWDED */
	bool chain_is_full; /* it has as many entries as it may */
	bool place_only;
	bool lacks_deferred; /* see STACK_CUT_DEFERRED */
};

struct unwind_step {
	u64 ip;
	const struct unwind_rule *rule; /* or NULL */
	bool by_frame_pointer;
};

/* Zeroed but for the options, it is empty. */
struct backtraces {
	struct frames frames;
	u32 frame_limit;

	struct buffer stack; /* the definition being made */
	struct buffer steps; /* those that unwound it */
	u64 unmapped;	     /* the first of its addresses that is in no mapping, or 0 */
	u32 depth;
};

/* Appends any new definitions to `batch`. */
u32 backtraces_add(struct backtraces *backtraces, struct process *process,
		   const struct raw_stack *raw, struct buffer *batch);
void backtraces_free(struct backtraces *backtraces);

static inline bool backtraces_are_full(const struct backtraces *backtraces)
{
	return backtraces->depth >= (backtraces->frame_limit ?: DEFAULT_FRAME_LIMIT);
}

static inline void backtraces_push(struct backtraces *backtraces, u32 frame)
{
	buffer_add(&backtraces->stack, &frame, sizeof(frame));
}
