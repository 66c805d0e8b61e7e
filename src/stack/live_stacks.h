/* Rewrites a capture's batches: the private pieces of each stack become one PIECE_STACK. */
#pragma once

#include "stack/backtraces.h"

struct live_stacks_options {
	bool inlined;
	bool lines;
	u32 frame_limit;

	/* Appends a RECORD_MAPPING for each that the process now has in a range. */
	void (*scan)(void *context, u32 pid, u64 start, u64 end, struct buffer *records);

	/* For the descriptor of each RECORD_MAPPING, once it is no longer needed. */
	void (*release)(void *context, int fd);

	void (*give_hint)(void *context, const struct hint_key *key, const struct frame_hint *hint);
	void *context;
	void (*warn)(const struct error *warning);
	s64 (*realtime_offset)(void);
	u32 kernel_frame_limit;
};

struct live_stacks;

struct live_stacks *live_stacks_new(const struct live_stacks_options *options);
void live_stacks_free(struct live_stacks *stacks);

/* For spoor's own child: its events have only the kernel's frames until it has become the command.
 */
void live_stacks_hide_until_exec(struct live_stacks *stacks, u32 pid);

void live_stacks_refine(struct live_stacks *stacks, struct buffer *batch);
