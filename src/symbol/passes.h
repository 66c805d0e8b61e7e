/*
 * Finds where a line or an inlined call begins, if the compiler has not marked that. Optimised code
 * scatters the instructions of one pass, and copies whole passes as it peels and unrolls loops, so
 * this is an estimate from the flow of control.
 */
#pragma once

#include "symbol/body.h"

/*
 * For one line of `file` in the instance; or, if `file` is NULL, for all of the inlined instance.
 * Returns the addresses, which the caller frees.
 */
uint64_t *find_passes(size_t *count, const struct body *body, const struct instance *instance,
		      const char *file, int line);
