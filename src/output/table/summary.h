/* A summary as one screen of text, or as one JSON object without a newline. */
#pragma once

#include "analysis/summary.h"

/* As summary_create(), with events in the text of `spoor report`. */
struct trace_summary *summary_new(const struct trace_info *info,
				  const struct summary_options *options);

void add_summary_text(struct buffer *buffer, struct trace_summary *summary);
void add_summary_json(struct buffer *buffer, struct trace_summary *summary);
