/* Finds functions by name, with every copy that the compiler has made of them. */
#pragma once

#include "symbol/places/entries.h"

/* One copy of a function's code. */
struct instance {
	uint64_t address; /* at which it is entered */
	Dwarf_Die *path;  /* from the subprogram that holds it down to its own entry */
	size_t length;	  /* 0 without debug information; above 1 if it is inlined */
	struct source_position declaration;
	bool ifunc;
	bool named_exactly; /* by its own symbol, such as "f.part.0" */
};

static inline Dwarf_Die *instance_entry(const struct instance *instance)
{
	return &instance->path[instance->length - 1];
}

struct function {
	char *name;
	struct instance *instances; /* those in one subprogram are together */
	size_t count;
	char *twin; /* another function with which the compiler has merged it, or NULL */
};

bool function_has(const struct function *function, const struct instance *instance);

struct functions {
	struct function *items; /* by name */
	size_t count;
};

/*
 * The name may be a glob, mangled, or qualified in part. Overloads and a template's instances are
 * one function unless it tells them apart. `file`, unless it is NULL, is where they are defined.
 */
struct functions functions_find(struct binary *binary, const char *name, const char *file);
void functions_free(struct functions *functions);

/* Some names come twice. The inlined functions of a very large binary are left out. */
void functions_visit_names(struct binary *binary, bool with_parameters,
			   void (*visit)(void *context, const char *name), void *context);
