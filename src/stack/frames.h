/* Names addresses, and defines a frame for each. */
#pragma once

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

	struct buffer scratch;
	struct kernel_symbols *kernel_symbols;
	struct hash_map kernel_frames;
};

void frames_free(struct frames *frames);

/* `is_return`: the address is that of the instruction after a call. NULL outside ELF files. */
const struct code_site *frames_site(struct frames *frames, struct code_mapping *mapping, u64 ip,
				    bool is_return);

/* For an address without a site, or without a name. The mapping may be NULL. */
u32 frames_generated(struct frames *frames, struct process *process,
		     const struct code_mapping *mapping, u64 ip, bool is_return);

struct kernel_frame {
	u32 id;
	bool is_tracing; /* it is on the way from a tracepoint to a BPF program */
};

const struct kernel_frame *frames_kernel(struct frames *frames, u64 ip, bool is_return);
