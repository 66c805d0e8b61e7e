/* Turns spoor's own events into hits of the points that stand for them. */
#pragma once

#include "output/perf/perf_view.h"
#include "output/perf/synthetic_points.h"

/*
 * Completes an event that has its source's thread and time, with the hit's data in `data`.
 * SYNTHETIC_COUNT means one of call_synthetic_point_new().
 */
void read_synthetic(struct buffer *data, enum synthetic_kind kind, struct perf_event *result);
