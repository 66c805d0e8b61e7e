/*
 * A compiler gives a variable on the stack one location for its whole function, though the slot
 * is undefined until the code has filled it. This reads the code to tell whether it has.
 */
#pragma once

#include "symbol/values/call_frame.h"

enum slot_state {
	SLOT_IN_USE,	/* or the variable is not of this kind */
	SLOT_OF_CALLER, /* among the arguments on the stack */
	SLOT_WRITTEN,
	SLOT_UNWRITTEN, /* by the code at lower addresses */
	SLOT_MISSING,	/* the frame is not set up here */
};

enum slot_state slot_state_of(struct call_frame *frame, Dwarf_Die *variable, uint64_t size);

/* Whether any of the function's code reads the variable's slot, or takes an address in it. */
bool slot_is_used(struct call_frame *frame, Dwarf_Die *variable, uint64_t size);

/* Whether the code before the frame's address calls anything. */
bool frame_has_called(struct call_frame *frame);

/* Whether code further on can jump back to the frame's address, or to before it. */
bool frame_may_repeat(const struct call_frame *frame);

/* Whether a location as of the function's first instruction still holds. */
bool frame_keeps(struct call_frame *frame, struct location location);
