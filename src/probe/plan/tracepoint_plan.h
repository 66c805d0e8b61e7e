#pragma once

#include "probe/plan/point_plan.h"

/* Begins a plan that copies a tracepoint's record. Takes from the point what cannot be had. */
void tracepoint_plan_init(struct point_plan *plan, struct point *point);
