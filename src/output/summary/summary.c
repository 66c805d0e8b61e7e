#include "output/summary/summary.h"

#include "analysis/summary_rows.h"
#include "base/memory.h"
#include "output/summary/table_output.h"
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

static void add_amount(struct buffer *buffer, u64 count, const char *noun, const char *plural)
{
	buffer_printf(buffer, ", %llu %s%s", count, noun, count == 1 ? "" : plural);
}

static void add_totals(struct sheet *sheet, const struct trace_summary *summary)
{
	struct buffer *buffer = sheet->buffer;
	struct totals totals = summary->totals;

	if (*summary->info->target) {
		add_name(buffer, summary->info->target);
		end_line(sheet);
	}
	if (!summary->end) {
		buffer_add_text(buffer,
				"There are no events, or none that the filters let through.");
		return end_line(sheet);
	}
	add_duration(buffer, summary->end - summary->start);
	add_amount(buffer, summary->threads.process_count, "process", "es");
	add_amount(buffer, summary->threads.count + summary->threads.unlisted_count, "thread", "s");
	if (summary->info->has_calls || totals.calls)
		add_amount(buffer, totals.calls, "call", "s");
	if (totals.errors)
		buffer_printf(buffer, " (%llu failed)", totals.errors);
	if (totals.operations)
		add_amount(buffer, totals.operations, "io_uring operation", "s");
	if (summary->info->has_faults || totals.faults)
		add_amount(buffer, totals.faults, "page fault", "s");
	add_amount(buffer, summary->lost.events, "lost event", "s");
	end_line(sheet);
}

static void add_omissions(struct sheet *sheet, const struct trace_info *info)
{
	const char *separator = "Not in this summary: ";
	const char *const missing[] = {
		!info->has_calls       ? "system calls"
		: !info->has_all_calls ? "some system calls"
				       : NULL,
		info->has_scheduling ? NULL : "scheduling",
		info->has_faults ? NULL : "page faults",
	};

	for (size_t i = 0; i < ARRAY_SIZE(missing); i++) {
		if (missing[i]) {
			buffer_printf(sheet->buffer, "%s%s", separator, missing[i]);
			separator = ", ";
		}
	}
	if (*separator == ',')
		end_line(sheet);
}

static void add_losses(struct sheet *sheet, const struct trace_summary *summary)
{
	if (!summary->lost.places)
		return;
	add_title(sheet, "Losses", 0, 0);
	buffer_printf(sheet->buffer,
		      "  %llu events were lost in %llu place%s, the first at %.3f ms.\n"
		      "  The figures above lack them.\n",
		      summary->lost.events, summary->lost.places,
		      summary->lost.places == 1 ? "" : "s",
		      (double)(s64)(summary->lost.first - summary->info->start) / 1e6);
	if (summary->lost.cause)
		buffer_printf(sheet->buffer, "  spoor lost them %s.\n", summary->lost.cause);
}

static void add_warnings(struct sheet *sheet, const struct warnings *warnings)
{
	for (size_t i = 0; i < WARNING_TOPIC_COUNT; i++) {
		if (!warnings->by_topic[i])
			continue;
		buffer_printf(sheet->buffer, "Warning: %s.", warnings->by_topic[i]);
		end_line(sheet);
	}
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

	add_totals(&sheet, summary);
	add_omissions(&sheet, summary->info);
	add_warnings(&sheet, &summary->warnings);
	add_tables_text(&sheet, &cells);
	add_losses(&sheet, summary);
}

void add_summary_json(struct buffer *buffer, struct trace_summary *summary)
{
	struct cells cells = summary_cells(summary, VIEW_JSON);

	add_cells_json(buffer, &cells);
}
