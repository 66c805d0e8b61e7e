#include "symbol/code/instructions.h"

#include <stdlib.h>

#include "base/memory.h"

static void add_range(struct code *code, struct binary *binary, uint64_t start, uint64_t end)
{
	struct instruction next;

	for (uint64_t at = start; at < end && instruction_at(binary, at, &next); at += next.length)
		APPEND(code->instructions, code->count, next);
}

struct code code_of_range(struct binary *binary, uint64_t start, uint64_t end)
{
	struct code code = { 0 };

	add_range(&code, binary, start, end);
	return code;
}

static int by_address(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

struct code code_of_entry(struct binary *binary, Dwarf_Die *entry)
{
	struct code code = { 0 };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
		add_range(&code, binary, start, end);
	if (code.count)
		qsort(code.instructions, code.count, sizeof(struct instruction), by_address);
	return code;
}

const struct instruction *code_at(const struct code *code, uint64_t address)
{
	return code->count ? bsearch(&(struct instruction){ address }, code->instructions,
				     code->count, sizeof(struct instruction), by_address)
			   : NULL;
}
