/* The variables that can be named at one site, from DWARF or from BTF. */
#pragma once

#include "symbol/go/table.h"
#include "symbol/values/placed_values.h"

struct variable {
	const char *name;
	bool is_parameter;
	Dwarf_Die entry;

	/* Known after variable_locate(). */
	struct data_type *type;
	struct location location;
};

struct variables {
	struct inspection *inspection;
	const struct site *site; /* NULL for BTF */
	struct call_frame frame;
	Dwarf_Die *scope; /* the function or the inlined copy that the names are of, or NULL */
	Dwarf_Die *unit;  /* or NULL */
	struct data_type *result; /* NULL if nothing describes the function */

	/* Parameters in their order, then locals from the innermost block outwards. */
	struct variable *items;
	size_t count;

	bool is_go; /* the site is in Go's code, or its assembler's */
	struct go_function go;

	/* For symbol/values/signature.h. */
	struct placed_values parameters;
	struct placed_values results;
	unsigned int rust_conventions;
	bool has_placed_parameters;
	bool knows_optimisation;
	bool is_optimised;
};

/* `at_start`: the probe is on a function, so its parameters are wanted as they were passed. */
void variables_at_site(struct variables *variables, struct inspection *inspection,
		       const struct site *site, bool at_start);

/* The parameters of a BTF_KIND_FUNC at its first instruction. `function` may be 0. */
void variables_of_btf(struct variables *variables, struct inspection *inspection,
		      const struct btf *btf, uint32_t function);

struct variable *variable_locate(struct variables *variables, struct variable *variable);

/* The innermost of that name, located; or NULL. */
struct variable *variables_find(struct variables *variables, const char *name);

/* A word of the arguments, and the parameter that it is a part of. */
struct argument_word {
	struct variable *parameter; /* located; or NULL */
	bool is_first;
	struct location location; /* of the word, by that of the parameter */
};

/* Takes its index, from 0. */
struct argument_word parameter_in_word(struct variables *variables, unsigned int index);

/* The rest is in symbol/values/globals.c. */

enum global_search {
	GLOBAL_FOUND,
	GLOBAL_MISSING,
	GLOBAL_AMBIGUOUS, /* several other units have a static variable of that name */
};

/* `name` may be qualified. `file` is NULL, or the end of its unit's name. */
enum global_search global_named(struct variables *variables, const char *name, const char *file,
				struct variable *found);

/* By the symbol table alone. Returns NULL if there is none; `*size` is 0 if that is unknown. */
const struct term *symbol_address(struct inspection *inspection, const char *name, uint64_t *size);

/* Those that the site's unit declares, not located. */
struct variable *globals_of_unit(struct variables *variables, size_t *count);
struct variable *global_locate(struct variables *variables, struct variable *global);
