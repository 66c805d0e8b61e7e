/* Turns spoor's own events into hits of the points that stand for them. */
#pragma once

#include "output/perf/perf_view.h"
#include "output/perf/stand_ins.h"

/*
 * Completes an event that has its source's thread and time, with the hit's data in `data`.
 * STAND_IN_COUNT means one of call_stand_in_new().
 */
void read_stand_in(struct buffer *data, enum stand_in kind, struct perf_event *result);
