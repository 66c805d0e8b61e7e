/* Steps from a frame to its caller's, over a copy of the stack. */
#pragma once

#include "symbol/elf/binary.h"

#define UNWIND_REGISTER_COUNT 33 /* by DWARF's numbers */

struct stack_chunk {
	uint64_t address;
	uint64_t size;
	const uint8_t *bytes;
};

struct unwinder {
	const struct arch *arch;
	/* These two are for a processor with a link register. */
	bool link_is_live;  /* the frame was interrupted, so that may hold its return address */
	bool stack_is_lost; /* a frame record does not say where its frame ends */
	bool needed_lost_register;
	uint64_t ip;
	uint64_t registers[UNWIND_REGISTER_COUNT];
	uint64_t saved; /* bit n: registers[n] is only the address of the value, or 0 if lost */
	const struct stack_chunk *chunks;
	size_t chunk_count;
	size_t latest_chunk;
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OUTERMOST,
	UNWIND_NO_MEMORY, /* it needs a word that was not copied */
	UNWIND_OTHER_STACK,
	UNWIND_FAILED,
};

enum register_rule_kind {
	SAVED_AT_OFFSET, /* from the canonical frame address */
	SAVED_AT_EXPRESSION,
	VALUE_OF_EXPRESSION,
	VALUE_OF_REGISTER, /* plus the offset */
};

struct register_rule {
	uint8_t kind;
	uint8_t target;
	uint8_t source;
	uint8_t operation_count;
	int32_t offset;
	const Dwarf_Op *operations;
};

/* One row of an unwind table. Registers that it does not name keep their values. */
struct unwind_rule {
	bool outermost;
	bool signal_frame;     /* the next frame was interrupted, and made no call */
	bool switches_stack;   /* the caller is on another stack, which was not copied */
	bool returns_by_link;  /* the return address is still in the link register */
	bool has_frame_record; /* the frame pointer points to this frame's */
	bool is_from_flow;     /* so the return address must be checked */
	uint8_t return_register;
	uint8_t register_count;
	struct register_rule frame_address;
	struct register_rule registers[];
};

/* NULL if there is none. The caller frees it, and may use it as long as the binary lives. */
struct unwind_rule *unwind_rule_at(struct binary *binary, uint64_t address);

/* The same from the instructions, which is slower; see flow.h. */
struct unwind_rule *unwind_rule_from_flow(struct binary *binary, uint64_t address, bool is_return);

/*
 * Whether the tables' row has missed a change to the register that it counts from. Before version
 * 15, clang for arm64 describes a frame only as it is at calls.
 */
bool unwind_row_is_stale(struct binary *binary, uint64_t address);

/* Whether it has the frame pointer and the return address side by side. */
bool rule_saves_frame_record(const struct arch *arch, const struct unwind_rule *rule);

/* Whether it also has the frame pointer point there. arm64's tables do not say, but it is usual. */
bool rule_shows_frame_record(const struct arch *arch, const struct unwind_rule *rule);

enum unwind_result unwind_by_rule(struct unwinder *unwinder, const struct unwind_rule *rule);
enum unwind_result unwind_by_frame_pointer(struct unwinder *unwinder);

/* For a function that has put nothing on the stack. */
enum unwind_result unwind_leaf(struct unwinder *unwinder);

/* Whether the frame pointer leads to a record that holds the link register. */
bool unwinder_has_saved_link(struct unwinder *unwinder);

/* Returns false if it is lost. */
bool unwinder_frame_pointer(struct unwinder *unwinder, uint64_t *value);

bool unwinder_read(struct unwinder *unwinder, uint64_t address, uint64_t *word);

static inline uint64_t *unwinder_stack_pointer(struct unwinder *unwinder)
{
	return &unwinder->registers[unwinder->arch->dwarf_stack_pointer];
}
