/* An event's backtrace, from its PIECE_STACK. docs/backtraces.md specifies the definitions. */
#pragma once

#include "event/event.h"

enum stack_cut {
	STACK_WHOLE,
	STACK_CUT_BY_SIZE,  /* the rest was beyond the copy of the stack */
	STACK_CUT_BY_COUNT, /* by the limit on frames */
	STACK_CUT_BY_LOAD,  /* the ring was too full for all of the copy */
	STACK_CUT_NO_RULE,  /* the last frame has neither unwind tables nor a frame pointer */
	STACK_CUT_NO_FILE,  /* the last frame's file cannot be read */
	STACK_CUT_DAMAGED,  /* the recording lacks a definition */
	STACK_CUT_NO_FRAME_POINTER, /* where only frame pointers were followed */
	STACK_CUT_NO_STACK,	    /* execve has replaced the memory, or it is swapped out */
	STACK_CUT_BY_SWITCH,	    /* the last frame's caller is on another stack */
	STACK_CUT_DEFERRED,	    /* a perf.data put off the user frames, and they did not come */
	STACK_CUT_COUNT
};

enum stack_flags {
	STACK_PLACE_ONLY = 1, /* no backtrace was asked for: this is where a sample fell */
};

/* A DEFINE_STACK. The ids of its frames follow as u32, innermost first. */
struct stack_definition {
	u8 cut;
	u8 flags;
	u16 unused;
};

enum frame_flags {
	FRAME_KERNEL = 1,
	FRAME_INLINED = 2, /* into the next frame, which has the same address */
	FRAME_RETURN = 4,  /* its address is that of the instruction after a call */
	FRAME_GAP = 8,	   /* it stands for callers that may be missing */
};

enum symbol_binding {
	BINDING_LOCAL,
	BINDING_GLOBAL,
	BINDING_WEAK
};

/* A DEFINE_FRAME. The symbol, the source file, and perhaps `via` and the signature follow, each
 * with a NUL; any may be empty. */
struct frame_definition {
	u64 ip;
	u64 object_offset;
	u64 symbol_start;
	u32 symbol_offset;
	u32 symbol_size;
	u32 object; /* the id of a DEFINE_OBJECT, which is a path; or 0 */
	u32 line;
	u8 flags;
	u8 binding;
	u8 unused[6];
};

/* Valid as long as the event. */
struct stack {
	u32 id; /* never 0, and equal ids mean equal stacks throughout a trace */
	u32 frame_count;
	enum stack_cut cut;
	const struct definition *definition; /* NULL if it is missing */
	const struct definitions *definitions;
};

/* The strings are bytes from outside, and NULL where unknown. */
struct frame {
	u32 id; /* as stable as a stack's */
	u64 ip;
	u64 object_offset;     /* of `ip` in the file; for the kernel and JIT code, `ip` itself */
	const char *object;    /* a path, or such as "[kernel.kallsyms]" and "[vdso]" */
	const char *symbol;    /* demangled */
	const char *signature; /* of a C++ function: the symbol with its parameters */
	u64 symbol_offset;     /* of `ip` in the symbol */
	u64 symbol_start;      /* this and the next are counted as `object_offset` is */
	u64 symbol_end;
	enum symbol_binding binding;
	const char *file;
	u32 line;
	bool kernel;
	bool inlined;
	bool is_gap;
	const char *via; /* the function that it called, if that has no frame */
};

/* Returns false if the event has no backtrace. */
bool event_stack(const struct event *event, struct stack *stack);

/* The innermost has the index 0. */
struct frame stack_frame(const struct stack *stack, u32 index);

/* The innermost frame, which a sample has even without a backtrace. Returns false if none. */
bool event_place(const struct event *event, struct frame *frame);

/* Such as "deeper than the copy of the stack"; NULL for a whole one. */
const char *stack_cut_reason(enum stack_cut cut);

/* The fields "stack" and "stack_cut", or a sample's "place"; or none. */
void write_event_stack(const struct event *event, struct writer *out);
