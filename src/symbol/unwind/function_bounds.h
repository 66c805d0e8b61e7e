/* What can be told of where functions begin and end, with few symbols or none. */
#pragma once

#include "symbol/code/code_index.h"

#define FUNCTION_REACH 65536 /* few are longer */

static inline uint64_t end_of(const struct instruction *instruction)
{
	return instruction->address + instruction->length;
}

/* These three are sure if they say so, but may miss one. */
bool starts_program(const struct code_index *index, uint64_t address);
bool starts_function(const struct code_index *index, uint64_t address);
bool ends_function(const struct code_index *index, const struct instruction *last);

/* One with a size. */
bool has_symbol(const struct code_index *index, uint64_t address);

/* Whether it is followed by code that nothing else is seen to lead to. */
bool only_call_leads_on(const struct code_index *index, const struct instruction *call);

/* Whether only later code of the same function jumps there, or to the end of padding there. */
bool starts_loop(const struct code_index *index, uint64_t address);

/*
 * A branch that the compiler knows is never taken may lead to no code at all: to the end of its
 * function, or of that function's cold part, and so to whatever comes next.
 */
bool may_be_untaken(const struct code_index *index, const struct instruction *branch);
