/* Small questions about DWARF entries that describe code. */
#pragma once

#include <dwarf.h>

#include "symbol/elf/binary.h"

/* No real program nests deeper; a damaged file may go on for ever. */
#define DEEPEST_ENTRY 200

struct source_position {
	const char *file; /* or NULL */
	int line;
	int column;
};

static inline bool entry_is_function(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

/* These two look behind DW_AT_abstract_origin and DW_AT_specification. */
const char *entry_linkage_name(Dwarf_Die *entry);
struct source_position entry_declaration(Dwarf_Die *entry);

/* Where an inlined subroutine is called. */
struct source_position entry_call(Dwarf_Die *entry);

/* The address at which a function's code, inlined or not, is entered. */
bool entry_start(Dwarf_Die *entry, uint64_t *address);

/* With its namespaces and classes. The caller frees it. */
char *entry_qualified_name(Dwarf_Die *entry);

/* The same path, however much of its start each leaves out. */
bool same_source_file(const char *a, const char *b);

/* Steps through the units that may hold code; `*position` starts as NULL. */
bool next_unit(Dwarf *dwarf, Dwarf_CU **position, Dwarf_Die *unit);

/* For a skeleton, the unit in its .dwo file. */
Dwarf_Die full_unit(Dwarf_Die *unit);

/* `path` leads from where the walk began, at 0, to the function, at `depth`. */
typedef void function_visitor(void *context, Dwarf_Die *path, size_t depth);

/* Visits the subprograms and inlined subroutines with addresses that are below an entry. */
void walk_functions(Dwarf_Die *top, function_visitor *visit, void *context);
