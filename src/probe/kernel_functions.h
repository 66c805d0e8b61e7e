/* The running kernel's functions that a probe's text names. */
#pragma once

#include "probe/syntax/spec.h"
#include "symbol/kernel/running_kernel.h"

struct kernel_function {
	char *name;
	char module[MODULE_NAME_SIZE];

	/* Several for static functions of one name. An address is 0 if it is hidden. */
	struct kernel_symbol *symbols;
	size_t symbol_count;

	bool only_clones; /* the compiler has changed its parameters */
	bool has_other_clones;
};

struct kernel_functions {
	struct kernel_function *items;
	size_t count;
};

/* Fails if there is none. */
bool kernel_functions_find(struct kernel_functions *functions, struct running_kernel *kernel,
			   const struct spec *spec, struct error *error);
void kernel_functions_free(struct kernel_functions *functions);
