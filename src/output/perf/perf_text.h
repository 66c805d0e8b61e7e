/* Events as perf script prints them. */
#pragma once

#include "event/event.h"
#include "event/trace_info.h"
#include "output/perf/perf_columns.h"
#include "output/stream.h"

/* Zeroed, these are perf's defaults. */
struct perf_text_options {
	struct perf_columns columns;
	bool nanoseconds;
	bool relative_times; /* from the first event */
	bool raw_calls;	     /* see perf_view_new() */
	bool hides_inlined;
	bool hides_stacks;
	u32 frame_limit;
};

struct sink *perf_text_new(const struct trace_info *info, struct stream *stream);
struct sink *perf_text_with(const struct perf_text_options *options, const struct trace_info *info,
			    struct stream *stream);

struct perf_event;

/* One line without a newline, for messages. */
void add_perf_event_line(struct buffer *buffer, const struct perf_event *event);
