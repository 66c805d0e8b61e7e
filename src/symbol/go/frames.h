/* Unwinding by the frame sizes in Go's table. Go's .debug_frame knows nothing of stack switches. */
#pragma once

#include "symbol/unwind/frame_tables.h"
#include "symbol/unwind/unwind.h"

/* As unwind_rule_at(). NULL outside Go's code, and where the table does not tell. */
struct unwind_rule *go_unwind_rule_at(struct binary *binary, uint64_t address);

/* As frame_rule_at(). False outside Go's code. */
bool go_frame_rule_at(struct binary *binary, uint64_t address, struct frame_rule *rule);
