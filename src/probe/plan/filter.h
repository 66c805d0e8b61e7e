/* Compiles --filter to steps that look at a hit's data. */
#pragma once

#include "probe/plan/point_plan.h"

/* `keep` is not 0 for the hits that pass. */
bool filter_compile(struct point_plan *plan, const char *text, struct operand *keep,
		    struct error *error);
