/* A function's instructions, and the paths through them. */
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

/* Whether some path leads from one instruction to another. */
bool code_leads_to(const struct code *code, const struct instruction *from,
		   const struct instruction *to);

/*
 * Something that the code does once, such as a statement, may be scattered over many instructions,
 * and may also have been copied. Its marks say where it is, and where it is certainly over.
 */
struct flow_mark {
	uint64_t address;
	bool ends;
	bool first; /* the result: some path comes here before any other of its marks */
	void *owner;
};

/*
 * The marks are by address. Code that only an exception leads to counts with `handlers`, or if no
 * mark is elsewhere.
 */
void code_find_first_marks(const struct code *code, uint64_t entry, struct flow_mark *marks,
			   size_t count, bool handlers);
