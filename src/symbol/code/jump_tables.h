/* The cases of a switch that is compiled into an indirect jump. */
#pragma once

#include "symbol/code/instructions.h"

/* Each target is origin + (entry << shift). */
struct jump_table {
	const struct instruction *jump;
	uint64_t address; /* counted from the base register's value, if there is one */
	unsigned int base;
	uint64_t loaded_at; /* the instruction that reads an entry */
	uint64_t origin;
	bool counts_from_itself; /* then there is no origin */
	bool is_signed;
	uint8_t entry_size;
	uint8_t shift;
	uint32_t count; /* 0 unless the code checks the index against it */
};

struct table_jump {
	const struct instruction *from;
	const struct instruction *to;
};

enum code_extent {
	ONE_FUNCTION,
	MANY_FUNCTIONS, /* a table is then left out unless its length is known */
};

/* The caller frees them. */
struct table_jump *find_table_jumps(size_t *count, const struct binary *binary,
				    const struct code *code, enum code_extent extent);
