/* The cases of a switch that is compiled into an indirect jump. */
#pragma once

#include "base/buffer.h"
#include "symbol/code/code_index.h"

/* Each target is origin + (entry << shift). */
struct jump_table {
	uint64_t address; /* counted from the base register's value, if there is one */
	unsigned int base;
	uint64_t loaded_at; /* the instruction that reads an entry */
	uint64_t origin;
	bool counts_from_itself; /* then there is no origin */
	bool is_signed;
	uint8_t entry_size;
	uint8_t shift;
	uint32_t count;
};

/* Appends a struct code_jump for each case, if the table and its length can be found. */
void add_table_jumps(const struct binary *binary, const struct code_index *index, uint64_t jump,
		     struct buffer *jumps);
