/*
 * Finds where a line or an inlined call begins, if the compiler has not marked that. Optimised code
 * scatters the instructions of one pass, and copies whole passes as it peels and unrolls loops, so
 * this is an estimate from the flow of control.
 */
#pragma once

#include "symbol/places/body.h"

struct passes {
	uint64_t *addresses; /* the caller frees them */
	size_t count;
	bool in_own_loop; /* one is passed on each turn of a loop that is part of the pass */
};

/*
 * For one line of `file` in the instance; or, if `file` is NULL, for all of the inlined instance.
 */
struct passes find_passes(const struct body *body, const struct instance *instance,
			  const char *file, int line);
