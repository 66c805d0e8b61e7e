/* Where instructions begin, and what jumps to them, from one pass over a stretch of code. */
#pragma once

#include "symbol/code/machine_code.h"

enum code_mark {
	CODE_INSTRUCTION = 1,
	CODE_JUMPED_TO = 2,
	CODE_CALLED = 4,
	CODE_POINTED_TO = 8,
	CODE_HAS_CASES = 16,
};

/* Both count from the start of the index. */
struct code_jump {
	uint32_t target;
	uint32_t source;
};

struct code_index {
	struct binary *binary;
	struct code_range range;
	const struct code_jump *jumps; /* by target */
	size_t jump_count;
	uint8_t marks[];
};

enum code_reach {
	REACH_NEAR, /* enough for most functions */
	REACH_MIDDLE,
	REACH_FAR,
	REACH_COUNT
};

/* Of the address's section, or of the part around it if that is large. NULL if it is no code. */
const struct code_index *code_index_at(struct binary *binary, uint64_t address,
				       enum code_reach reach);

static inline unsigned int code_marks(const struct code_index *index, uint64_t address)
{
	return range_holds(index->range, address) ? index->marks[address - index->range.start] : 0;
}

/* The address of the instruction before, or 0. */
uint64_t code_before(const struct code_index *index, uint64_t address);

/* The address of a jump to another, direct or through a table, counting from 0; or 0 if there are
 * no more. */
uint64_t code_jump_to(const struct code_index *index, uint64_t address, size_t number);

/* The next target of a jump through a table, or 0. `*position` starts at 0. */
uint64_t code_next_case(const struct code_index *index, uint64_t jump, size_t *position);
