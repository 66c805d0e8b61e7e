/* Names addresses, and defines a frame for each. */
#pragma once

#include "event/stack.h"
#include "stack/interning.h"
#include "stack/processes.h"
#include "symbol/kernel/kernel_symbols.h"

struct frame_options {
	bool inlined;
	bool lines;
	bool from_perf; /* the processes are long gone, and their mappings may be incomplete */
	bool at_calls;	/* as in perf's DWARF stacks, a return address is shown as one less */

	/* If set, replaces /proc/kallsyms. A result without a name may still have a module. */
	struct kernel_symbol (*kernel_symbol_at)(void *context, u64 address);
	void *context;
	void (*warn)(const struct error *warning);
};

/* Zeroed but for the options, it is empty. */
struct frames {
	struct frame_options options;
	struct interning interning;
	struct buffer *batch; /* takes the definitions */
	u64 round;	      /* a new one means that map files may have grown */
	s64 unix_time;	      /* of the event, or 0 if that is unknown */

	u32 gap;
	struct buffer scratch;
	struct kernel_symbols *kernel_symbols;
	struct hash_map kernel_frames;
};

void frames_free(struct frames *frames);

/* Any may be NULL. */
struct frame_texts {
	const char *object;
	const char *symbol;
	const char *file;
	const char *via;
	const char *signature;
};

u32 frames_define(struct frames *frames, struct frame_definition fixed, struct frame_texts texts);
void frame_set_symbol(struct frame_definition *frame, u64 offset, u64 size);
void frame_show_as_call(struct frame_definition *frame);

u32 frames_gap(struct frames *frames);

/* For an address without a site, or without a name. The mapping may be NULL. */
u32 frames_generated(struct frames *frames, struct process *process,
		     const struct code_mapping *mapping, u64 ip, bool is_return);

struct kernel_frame {
	u32 id;
	bool is_tracing; /* it is on the way from a tracepoint to a BPF program */
};

const struct kernel_frame *frames_kernel(struct frames *frames, u64 ip, bool is_return);
