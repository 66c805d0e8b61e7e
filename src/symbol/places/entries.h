/* Small questions about DWARF entries. */
#pragma once

#include <dwarf.h>

#include "symbol/elf/binary.h"

/* No real program nests deeper; a damaged file may go on for ever. */
#define DEEPEST_ENTRY 200

/* Debug information may be damaged, and then refer to itself. */
#define NESTING_LIMIT 48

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

#define FOR_EACH_CHILD(child, parent) \
	for (bool more = dwarf_child(parent, child) == 0; more; more = next_sibling(child))

bool next_sibling(Dwarf_Die *entry);

/* These four also look behind DW_AT_abstract_origin and DW_AT_specification. */
bool entry_has_flag(Dwarf_Die *entry, unsigned int attribute);
uint64_t entry_number(Dwarf_Die *entry, unsigned int attribute, uint64_t fallback);
bool entry_reference(Dwarf_Die *entry, unsigned int attribute, Dwarf_Die *target);
const char *entry_symbol_name(Dwarf_Die *entry); /* its linkage name, else its name, or NULL */

/* The last entry along DW_AT_abstract_origin, which all copies of a thing share. */
Dwarf_Die entry_origin(Dwarf_Die *entry);

/* DW_FORM_dataN has no sign, but compilers use DW_FORM_sdata for what is negative. */
bool attribute_constant(Dwarf_Attribute *attribute, uint64_t *value);

enum language {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_ASSEMBLY,
	LANGUAGE_OTHER
};

enum language entry_language(Dwarf_Die *entry);
bool entry_has_code(Dwarf_Die *entry);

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

/* `path` leads from where the walk began, at 0, to the function, at `depth`. */
typedef void function_visitor(void *context, Dwarf_Die *path, size_t depth);

/* Visits the subprograms and inlined subroutines with addresses that are below an entry. */
void walk_functions(Dwarf_Die *top, function_visitor *visit, void *context);
