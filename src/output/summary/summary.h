/* Adds up a trace: where its time went. docs/summary.md describes the text and the JSON. */
#pragma once

#include "event/event.h"
#include "event/trace_info.h"

#define SUMMARY_ALL_ROWS UINT32_MAX

struct summary_options {
	u32 rows;	/* of each table; 0 for what suits the format */
	u32 width;	/* at which lines of text are cut, or 0 */
	bool bold;	/* headings */
	bool adds_tree; /* JSON has the folded tree, in place of all processes and threads */
};

struct trace_summary;

/* Keeps both pointers. */
struct trace_summary *summary_new(const struct trace_info *info,
				  const struct summary_options *options);
void summary_free(struct trace_summary *summary);

/* Finishing it leaves the summary complete. */
struct sink *summary_sink(struct trace_summary *summary);

/* See LOSS_CAUSE_TOPIC. It keeps the pointer, which may be NULL. */
void summary_set_loss_cause(struct trace_summary *summary, const char *cause);

void add_summary_text(struct buffer *buffer, const struct trace_summary *summary);

/* One object, without a newline. */
void add_summary_json(struct buffer *buffer, const struct trace_summary *summary);
