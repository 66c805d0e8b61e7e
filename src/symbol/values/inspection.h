/* One look at a binary's variables and types. All that it finds lasts until it is closed. */
#pragma once

#include "base/arena.h"
#include "symbol/places/entries.h"

/* Debug information may be damaged, and then refer to itself. */
#define NESTING_LIMIT 48

struct inspection {
	struct arena arena;
	struct binary *binary;	/* or NULL */
	Dwarf *dwarf;		/* or NULL */
	unsigned int word_size; /* of a pointer */
	bool is_arm64;
	bool in_kernel;

	/* Finds a kernel variable's address at run time, or returns 0. May be NULL. */
	uint64_t (*kernel_symbol)(void *context, const char *name);
	void *context;

	/* Kept for the next site. */
	Dwarf_CFI *exception_frames;
	struct found_type *found_types;
	struct found_global *found_globals;
	struct callers *callers;
};

void inspection_open(struct inspection *inspection, struct binary *binary);
void inspection_close(struct inspection *inspection);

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

/* `path` names the namespaces and classes around the entry: "" or "a::b::". False ends the walk. */
typedef bool entry_visitor(void *context, Dwarf_Die *entry, const char *path);

/* Visits what is outside functions. Both return false if the visitor has ended the walk. */
bool walk_unit(Dwarf_Die *unit, entry_visitor *visit, void *context);
bool walk_units(Dwarf *dwarf, entry_visitor *visit, void *context);

/* Whether `wanted`, such as "x" or "b::x", is the end of a path and a name. */
bool name_matches(const char *wanted, const char *path, const char *name);
