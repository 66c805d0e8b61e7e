/* What -e names: calls, marks, scheduling, faults, tracepoints, probes and clocks. */
#pragma once

#include "cmd/options/trace_options.h"

/* Takes a list with commas. A probe that is spelt out ends it, as it may hold commas itself. */
bool name_events(struct trace_options *options, const char *list, struct error *error);
