/* A function's instructions. */
#pragma once

#include "symbol/code/machine_code.h"

struct code {
	struct instruction *instructions; /* by address; the caller frees it */
	size_t count;
};

/* Both stop at bytes that are no instruction. */
struct code code_of_range(struct binary *binary, uint64_t start, uint64_t end);
struct code code_of_entry(struct binary *binary, Dwarf_Die *entry);

/* The instruction that starts at an address, or NULL. */
const struct instruction *code_at(const struct code *code, uint64_t address);
