#include "output/table/summary.h"

#include "analysis/summary_rows.h"
#include "output/table/table_output.h"
#include "output/text/event_text.h"

static void add_line_of(struct buffer *buffer, const struct event *event)
{
	struct text_writer text;

	event_text_init(&text, buffer);
	add_event_text(&text, event);
}

struct trace_summary *summary_new(const struct trace_info *info,
				  const struct summary_options *options)
{
	return summary_create(info, options, add_line_of);
}

void add_summary_text(struct buffer *buffer, struct trace_summary *summary)
{
	const struct summary_options *options = summary->options;
	struct sheet sheet = { buffer,
			       options->width,
			       options->bold,
			       options->rows == SUMMARY_ALL_ROWS,
			       summary->info->start,
			       buffer->size };
	struct cells cells = summary_cells(summary, VIEW_TEXT);

	add_cells_text(&sheet, &cells);
}

void add_summary_json(struct buffer *buffer, struct trace_summary *summary)
{
	struct cells cells = summary_cells(summary, VIEW_JSON);

	add_cells_json(buffer, &cells);
}
