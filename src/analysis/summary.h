/* Adds up a trace: where its time went. docs/summary.md describes the tables. */
#pragma once

#include "analysis/table.h"
#include "event/event.h"
#include "event/trace_info.h"

#define SUMMARY_ALL_ROWS UINT32_MAX

struct summary_options {
	u32 rows;  /* of each table; 0 for what suits the view */
	u32 width; /* at which lines of text are cut, or 0 */
	bool bold; /* headings */
};

/* Adds the event's line, escaped for a terminal. */
typedef void event_text_function(struct buffer *buffer, const struct event *event);

/* Keeps the pointers. */
struct trace_summary *summary_create(const struct trace_info *info,
				     const struct summary_options *options,
				     event_text_function *add_event_text);
void summary_free(struct trace_summary *summary);

/* Finishing it leaves the summary complete. */
struct sink *summary_sink(struct trace_summary *summary);

/* See LOSS_CAUSE_TOPIC. It keeps the pointer, which may be NULL. */
void summary_set_loss_cause(struct trace_summary *summary, const char *cause);

/* The totals and the tables of a complete summary, which owns them. It is called once. */
struct cells summary_cells(struct trace_summary *summary, enum view view);
