/* Where the indirect jump of a switch leads. */
#pragma once

#include "symbol/code/instructions.h"

struct table_jump {
	const struct instruction *from;
	const struct instruction *to;
};

/* Only for tables of addresses, or of 32-bit distances from the table. The caller frees them. */
struct table_jump *find_table_jumps(size_t *count, struct binary *binary, const struct code *code);
