/* What perf tells scripts of any event, beside its fields. */
#pragma once

#include "output/perf/perf_view.h"
#include "script/values.h"

#define PACKED_SAMPLE_PARTS 4

static inline struct script_value comm_value(const struct perf_event *event)
{
	return bytes_value(SCRIPT_TEXT, event->comm, strnlen(event->comm, COMM_SIZE));
}

struct script_value callchain_value(struct arena *arena, const struct perf_event *event);

/* perf_sample_dict */
struct script_value sample_map(struct arena *arena, const struct perf_event *event);

/* What Perl's process_event unpacks: the record's header, attributes, sample, and raw data. */
void pack_sample(struct arena *arena, const struct perf_event *event,
		 struct script_value parts[PACKED_SAMPLE_PARTS]);
