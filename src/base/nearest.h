/* Finds the name that a user most likely meant. */
#pragma once

#include <stddef.h>

struct nearest {
	const char *typed;
	const char *name; /* the best so far, or NULL */
	size_t distance;
};

void nearest_consider(struct nearest *nearest, const char *name);
