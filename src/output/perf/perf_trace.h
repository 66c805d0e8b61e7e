/* The column of perf script's text that has an event's fields. */
#pragma once

#include "output/kinds/print_program.h"
#include "output/perf/perf_view.h"

/* `program` is that of the event's point, or NULL. */
void add_perf_trace(struct buffer *buffer, const struct perf_event *event,
		    const struct print_program *program);
