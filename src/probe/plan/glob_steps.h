#pragma once

#include "probe/plan/point_plan.h"

/*
 * Adds steps that go on only if the `size` bytes of data at `start` match; else they jump to the
 * field's end. A NUL ends the bytes, unless `with_nul`. Unless it is a glob, each byte of the
 * pattern stands for itself.
 */
void add_glob_steps(struct point_plan *plan, struct operand start, struct operand size,
		    const char *pattern, bool is_glob, bool with_nul);
