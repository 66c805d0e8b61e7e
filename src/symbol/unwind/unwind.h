/* Steps from a frame to its caller's, over a copy of the stack. */
#pragma once

#include "symbol/code/arm64_code.h"

#define UNWIND_REGISTER_COUNT (ARM64_PC + 1)

/* By DWARF's numbers. */
enum {
	X86_64_BP = 6,
	X86_64_SP = 7,
	I386_SP = 4,
	I386_BP = 5,
};

struct stack_chunk {
	uint64_t address;
	uint64_t size;
	const uint8_t *bytes;
};

struct unwinder {
	unsigned int word; /* 4 or 8 */
	bool is_arm64;
	bool link_is_live;  /* arm64: the frame was interrupted, so x30 may hold its return address
			     */
	bool stack_is_lost; /* arm64: a frame record does not say where its frame ends */
	uint64_t ip;
	uint64_t registers[UNWIND_REGISTER_COUNT];
	uint64_t saved; /* bit n: registers[n] is only the address of the value */
	const struct stack_chunk *chunks;
	size_t chunk_count;
	size_t latest_chunk;
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OUTERMOST,
	UNWIND_NO_MEMORY, /* it needs a word that was not copied */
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
	bool returns_by_link;  /* arm64: the return address is still in x30 */
	bool is_for_debuggers; /* it is from .debug_frame */
	uint8_t return_register;
	uint8_t register_count;
	struct register_rule frame_address;
	struct register_rule registers[];
};

/* A binary's .eh_frame and .debug_frame. */
struct unwind_table;

struct unwind_table *unwind_table_new(struct binary *binary);
void unwind_table_free(struct unwind_table *table);

/* NULL if there is none. The caller frees it, and may use it as long as the table lives. */
struct unwind_rule *unwind_table_rule(struct unwind_table *table, uint64_t address);

enum unwind_result unwind_by_rule(struct unwinder *unwinder, const struct unwind_rule *rule);
enum unwind_result unwind_by_frame_pointer(struct unwinder *unwinder);
bool unwinder_frame_pointer(struct unwinder *unwinder, uint64_t *frame);

/* For a function that has put nothing on the stack. */
enum unwind_result unwind_leaf(struct unwinder *unwinder);

/* arm64: whether the frame pointer leads to a record that holds the link register. */
bool unwinder_has_saved_link(struct unwinder *unwinder);

bool unwinder_read(struct unwinder *unwinder, uint64_t address, uint64_t *word);

static inline uint64_t *unwinder_stack_pointer(struct unwinder *unwinder)
{
	return &unwinder->registers[unwinder->is_arm64	  ? ARM64_SP
				    : unwinder->word == 8 ? X86_64_SP
							  : I386_SP];
}
