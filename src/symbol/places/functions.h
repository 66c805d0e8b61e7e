/* Finds functions by name, with every copy that the compiler has made of them. */
#pragma once

#include "symbol/places/entries.h"

/* One copy of a function's code. */
struct instance {
	uint64_t address; /* at which it is entered */
	Dwarf_Die *path;  /* from the subprogram that holds it down to its own entry */
	size_t length;	  /* 0 without debug information; above 1 if it is inlined */
	struct source_position declaration;
	const struct symbol *version; /* which it is a copy of, if the versions' code differs */
	bool ifunc;
	bool named_exactly; /* by its own symbol, such as "f.part.0" */
};

static inline Dwarf_Die *instance_entry(const struct instance *instance)
{
	return &instance->path[instance->length - 1];
}

/* Whether these are two versions of one symbol. Either may be NULL. */
bool versions_differ(const struct symbol *a, const struct symbol *b);

struct function {
	char *name;
	struct instance *instances; /* those in one subprogram are together */
	size_t count;
	char *twin; /* another function with which the compiler has merged it, or NULL */
	const char *twin_version; /* one that has the code of the version asked for, or NULL */
};

bool function_has(const struct function *function, const struct instance *instance);

/* The name of another function that the compiler has merged into an entry's, or NULL. The caller
 * frees it. */
char *find_twin(struct binary *binary, Dwarf_Die *entry, uint64_t address);

struct functions {
	struct function *items; /* by name */
	size_t count;
};

struct function_query {
	const char *name;    /* may be a glob, mangled, or qualified in part */
	const char *file;    /* where they are defined, or NULL */
	const char *version; /* of their symbols, or NULL */
	bool only_default;   /* that version must be the default one */
};

/*
 * Overloads, a template's instances and a symbol's versions are one function, unless the query
 * tells them apart.
 */
struct functions functions_find(struct binary *binary, struct function_query query);

/* The symbols with a version that the name matches, by name and version. The caller frees them. */
struct symbol *functions_find_versions(size_t *count, struct binary *binary, const char *name);
void functions_free(struct functions *functions);

/* Some names come twice. The inlined functions of a very large binary are left out. */
void functions_visit_names(struct binary *binary, bool with_parameters,
			   void (*visit)(void *context, const char *name), void *context);
