/* The column of perf script's text that has an event's fields. */
#pragma once

#include "output/perf/perf_view.h"

struct tep_event;

/* `unparsed` is the caller's own parse of a recorded format that libtraceevent fails on, or NULL.
 */
void add_perf_trace(struct buffer *buffer, const struct perf_event *event,
		    struct tep_event *unparsed);

/* Returns that, or NULL. */
struct tep_event *unparsed_format_of(const struct point *point);
