/*
 * Runs instructions without knowing what the registers hold. Each value is kept in terms of the
 * registers and the stack as they were where the path began.
 */
#pragma once

#include "symbol/unwind/micro_ops.h"
#include "symbol/unwind/unwind.h"

#define PATH_SLOT_LIMIT 24

/* As a base: the caller's stack pointer. */
#define FRAME_BASE UINT8_MAX

enum path_term_kind {
	PATH_UNKNOWN,
	PATH_CONSTANT, /* offset */
	PATH_SUM,      /* base + offset */
	PATH_LOADED,   /* the word at base + offset, plus addend */
	PATH_DEAD_LINK /* the link register after a call */
};

/* A base past the last register stands for a stack pointer that was aligned or computed. */
struct path_term {
	uint8_t kind;
	uint8_t base;
	int32_t addend;
	int64_t offset;
};

struct path_slot {
	struct path_term address;
	struct path_term value;
};

struct path {
	const struct arch *arch;
	uint64_t address; /* of the next instruction */
	struct path_term registers[UNWIND_REGISTER_COUNT];
	struct path_slot slots[PATH_SLOT_LIMIT]; /* the first words that it stored on the stack */
	uint8_t slot_count;
	uint8_t last_base;
	uint8_t compared; /* by the last instruction, with the stack pointer */
	uint32_t stored;  /* the registers whose first values it has put on the stack; sp for any
			     other */
	bool has_trapped;
	bool has_prologue;  /* it has built a frame, as if it began at a function's entry */
	bool is_impossible; /* no program takes it */
	struct path_term aligned_top; /* the stack pointer at the first call that must be aligned */
};

/* Where the caller's registers are. The return address is at the processor's number for it. */
struct caller {
	struct path_term registers[UNWIND_REGISTER_COUNT];
};

void path_begin(struct path *path, const struct arch *arch, uint64_t address);

/* Runs an instruction, after which the path goes on at `next`. A call has returned. */
void path_run(struct path *path, const struct micro_ops *ops, uint64_t next);

/* Notes that the ABI's alignment holds here, as it does at most calls. */
void path_require_alignment(struct path *path);

void path_forget_stack_pointer(struct path *path);
void path_move_stack_pointer(struct path *path, int64_t distance);

/* Whether the frame pointer points at its own first value. */
bool path_has_frame_record(const struct path *path);

/* As at a function's first instruction, and at its return. */
void caller_at_entry(const struct arch *arch, struct caller *caller);

/* These two carry a caller from one end of a path to the other, and return false if it is lost. */
bool caller_to_start(const struct path *path, struct caller *caller);
bool caller_to_end(const struct path *path, struct caller *caller);

/* Whether the path's calls were aligned, if this is the caller at its start. */
bool caller_fits_calls(const struct path *path, const struct caller *caller);
