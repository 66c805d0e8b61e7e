/*
 * Finds the caller in code without unwind tables, from its instructions. A frame is the same on
 * every path to an instruction, so one path will do: on to a return, or from the function's entry.
 *
 * Only the paths that a program can take count. The trap is a call that does not return, as it may
 * be followed by any other code. So the search first crosses only the calls that are safe, and
 * tests each result against the alignment of the stack at them.
 */
#pragma once

#include "symbol/unwind/path.h"

enum flow_result {
	FLOW_UNKNOWN,
	FLOW_HAS_CALLER,
	FLOW_OUTERMOST, /* a program or a thread began here */
};

/* With `is_return`, the address follows a call that is under way. */
enum flow_result flow_find_caller(struct binary *binary, uint64_t address, bool is_return,
				  struct caller *caller);

/* Whether the function has set it on the way here. An epilogue need not show that. */
bool flow_sets_frame_pointer(struct binary *binary, uint64_t address, bool is_return);
