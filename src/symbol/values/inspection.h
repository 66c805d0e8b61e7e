/* One look at a binary's variables and types. All that it finds lasts until it is closed. */
#pragma once

#include "base/arena.h"
#include "symbol/places/entries.h"

struct inspection {
	struct arena arena;
	struct binary *binary; /* or NULL */
	Dwarf *dwarf;	       /* or NULL */
	const struct arch *arch;
	unsigned int word_size; /* of a pointer */
	bool in_kernel;

	/* Finds a kernel variable's address at run time, or returns 0. May be NULL. */
	uint64_t (*kernel_symbol)(void *context, const char *name);
	void *context;

	/* Kept for the next site. */
	struct found_type *found_types;
	struct found_global *found_globals;
	struct callers *callers;
	struct go_types *go_types;
};

void inspection_open(struct inspection *inspection, struct binary *binary);
void inspection_close(struct inspection *inspection);

/* `path` names the namespaces and classes around the entry: "" or "a::b::". False ends the walk. */
typedef bool entry_visitor(void *context, Dwarf_Die *entry, const char *path);

/* Visits what is outside functions. Both return false if the visitor has ended the walk. */
bool walk_unit(Dwarf_Die *unit, entry_visitor *visit, void *context);
bool walk_units(Dwarf *dwarf, entry_visitor *visit, void *context);

/* Whether `wanted`, such as "x" or "b::x", is the end of a path and a name. */
bool name_matches(const char *wanted, const char *path, const char *name);
