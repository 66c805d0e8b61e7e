/* A summary as one screen of text. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "output/summary/time_text.h"

#define MANY_ROWS 8
#define SOME_ROWS 5
#define FEW_ROWS 3

static size_t rows_shown(const struct sheet *sheet, size_t usual, size_t total)
{
	return MIN(sheet->options->rows ?: usual, total);
}

/* Returns how many rows to show. */
static size_t begin_table(struct sheet *sheet, const char *title, const char *headings,
			  size_t usual, size_t total)
{
	size_t shown = rows_shown(sheet, usual, total);

	if (shown) {
		add_title(sheet, title, shown, total);
		add_headings(sheet, headings);
	}
	return shown;
}

static void add_amount(struct buffer *buffer, u64 count, const char *noun, const char *plural)
{
	buffer_printf(buffer, ", %llu %s%s", count, noun, count == 1 ? "" : plural);
}

static void add_totals(struct sheet *sheet, const struct trace_summary *summary)
{
	struct buffer *buffer = sheet->buffer;
	struct totals totals = summary_totals(summary);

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
	add_amount(buffer, totals.threads, "thread", "s");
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

static void cells_of_times(struct sheet *sheet, const struct distribution *times)
{
	static const unsigned int percents[] = { 50, 99 };

	for (size_t i = 0; !times->count && i <= ARRAY_SIZE(percents); i++)
		cell_text(sheet, "-");
	if (!times->count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		cell_duration(sheet, distribution_percentile(times, percents[i]));
	cell_duration(sheet, times->most);
}

static void add_calls(struct sheet *sheet, const struct trace_summary *summary)
{
	size_t total;
	struct call_row **rows = ranked_calls(summary, &total);
	size_t shown = begin_table(sheet, "Calls by total time",
				   "total|count|errors|p50|p99|max|call", MANY_ROWS, total);

	for (size_t i = 0; i < shown; i++) {
		cell_duration(sheet, rows[i]->times.total);
		cell_count(sheet, rows[i]->count);
		cell_count(sheet, rows[i]->errors);
		cells_of_times(sheet, &rows[i]->times);
		buffer_printf(sheet->buffer, "  %s", rows[i]->named.name);
		if (rows[i]->unfinished)
			buffer_printf(sheet->buffer, " (%llu seen in part)", rows[i]->unfinished);
		end_line(sheet);
	}
	free(rows);
}

static void add_files(struct sheet *sheet, const struct trace_summary *summary)
{
	size_t total = files_count(summary->files), shown;
	struct file_row **rows =
		files_busiest(summary->files, rows_shown(sheet, SOME_ROWS, total), &shown);

	begin_table(sheet, "Busiest files and sockets", "time|calls|read|written|file", SOME_ROWS,
		    total);
	for (size_t i = 0; i < shown; i++) {
		cell_duration(sheet, rows[i]->time);
		cell_count(sheet, rows[i]->calls);
		cell_size(sheet, rows[i]->read);
		cell_size(sheet, rows[i]->written);
		buffer_add_text(sheet->buffer, rows[i]->partial ? "  (at least)" : "");

		char *name = is_used_pipe(rows[i])
				     ? format_string("%s from %s to %s", file_name(rows[i]),
						     rows[i]->writer, rows[i]->reader)
				     : NULL;

		end_with_name(sheet, name ?: file_name(rows[i]));
		free(name);
	}
	free(rows);
}

static void add_errors(struct sheet *sheet, const struct trace_summary *summary)
{
	struct error_row **rows = ranked_errors(summary);
	size_t shown = begin_table(sheet, "Commonest errors", "count|error         example",
				   FEW_ROWS, summary->errors.count);

	for (size_t i = 0; i < shown; i++) {
		cell_count(sheet, rows[i]->count);
		buffer_printf(sheet->buffer, "  %-13.*s %s", (int)error_name_size(rows[i]),
			      rows[i]->named.name, rows[i]->example);
		end_line(sheet);
	}
	free(rows);
}

static void add_faults(struct sheet *sheet, const struct trace_summary *summary)
{
	struct fault_row **rows = ranked_faults(summary);
	size_t shown = begin_table(sheet, "Page faults", "time|minor|major|file or region",
				   FEW_ROWS, summary->faults.count);

	for (size_t i = 0; i < shown; i++) {
		if (rows[i]->timed)
			cell_duration(sheet, rows[i]->time);
		else
			cell_text(sheet, "-");
		cell_count(sheet, rows[i]->minor);
		cell_count(sheet, rows[i]->major);
		end_with_name(sheet, rows[i]->named.name);
	}
	free(rows);
}

static void add_counts(struct sheet *sheet, const struct trace_summary *summary)
{
	struct count_row **rows = ranked_counts(&summary->counts);
	size_t shown = begin_table(sheet, "Other events", "count|kind        name", MANY_ROWS,
				   summary->counts.count);

	for (size_t i = 0; i < shown; i++) {
		cell_count(sheet, rows[i]->count);
		buffer_printf(sheet->buffer, "  %-11s ", rows[i]->kind);
		add_name(sheet->buffer, count_name(rows[i]));
		if (rows[i]->has_values)
			buffer_printf(sheet->buffer, " (%.10g to %.10g, last %.10g)",
				      rows[i]->least, rows[i]->most, rows[i]->last);
		end_line(sheet);
	}
	free(rows);
}

static void add_functions(struct sheet *sheet, const struct trace_summary *summary)
{
	struct count_row **rows = ranked_counts(&summary->functions);
	size_t shown = begin_table(sheet, "Where the samples fell", "samples|share|function",
				   SOME_ROWS, summary->functions.count);
	u64 total = 0;

	for (size_t i = 0; i < summary->functions.count; i++)
		total += rows[i]->count;
	for (size_t i = 0; i < shown; i++) {
		cell_count(sheet, rows[i]->count);
		buffer_printf(sheet->buffer, "%*.1f%%", CELL_WIDTH - 1,
			      100.0 * (double)rows[i]->count / (double)total);
		end_with_name(sheet, count_name(rows[i]));
	}
	free(rows);
}

static void add_spans(struct sheet *sheet, const struct trace_summary *summary)
{
	struct span_row **rows = ranked_spans(summary);
	size_t shown = begin_table(sheet, "Spans", "total|count|p50|p99|max|name", MANY_ROWS,
				   summary->spans.count);

	for (size_t i = 0; i < shown; i++) {
		cell_duration(sheet, rows[i]->times.total);
		cell_count(sheet, rows[i]->times.count);
		cells_of_times(sheet, &rows[i]->times);
		buffer_add_text(sheet->buffer, "  ");
		add_name(sheet->buffer, rows[i]->named.name);
		if (rows[i]->unfinished)
			buffer_printf(sheet->buffer, " (and %llu unfinished)", rows[i]->unfinished);
		end_line(sheet);
	}
	free(rows);
}

/* As report prints it and --time takes it. */
static void cell_of_moment(struct sheet *sheet, const struct trace_summary *summary, u64 time)
{
	buffer_printf(sheet->buffer, " %*.3f", CELL_WIDTH - 1,
		      (double)(s64)(time - summary->info->start) / 1e6);
}

static void add_slow(struct sheet *sheet, const struct trace_summary *summary,
		     const struct slow_event *slow)
{
	cell_duration(sheet, slow->duration);
	cell_of_moment(sheet, summary, slow->start);
	buffer_add_text(sheet->buffer, "  ");
	add_name(sheet->buffer, slow->comm);
	buffer_printf(sheet->buffer, "/%u ", slow->tid);
	if (slow->text)
		buffer_add_text(sheet->buffer, slow->text);
	else
		add_name(sheet->buffer, slow->name);
	end_line(sheet);
}

static void add_slowest_spans(struct sheet *sheet, const struct trace_summary *summary)
{
	const struct slow_event **spans =
		slowest_spans(summary, rows_shown(sheet, FEW_ROWS, summary->slowest_limit));

	if (*spans) {
		add_title(sheet, "Slowest spans", 0, 0);
		add_headings(sheet, "took|at (ms)|");
	}
	for (size_t i = 0; spans[i]; i++) {
		add_slow(sheet, summary, spans[i]);
		add_span_use_text(sheet, spans[i]);
	}
	free(spans);
}

static void add_slowest(struct sheet *sheet, const struct trace_summary *summary)
{
	size_t shown = rows_shown(sheet, SOME_ROWS, summary->slowest.count);

	if (shown) {
		add_title(sheet, "Slowest events", 0, 0);
		add_headings(sheet, "took|at (ms)|");
	}
	for (size_t i = 0; i < shown; i++)
		add_slow(sheet, summary, &summary->slowest.events[i]);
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

void add_summary_text(struct buffer *buffer, const struct trace_summary *summary)
{
	struct sheet sheet = { buffer, summary->options, buffer->size };

	add_totals(&sheet, summary);
	add_omissions(&sheet, summary->info);
	add_warnings(&sheet, &summary->warnings);
	add_tree_text(&sheet, summary);
	add_spans(&sheet, summary);
	add_slowest_spans(&sheet, summary);
	add_functions(&sheet, summary);
	add_calls(&sheet, summary);
	add_files(&sheet, summary);
	add_errors(&sheet, summary);
	add_faults(&sheet, summary);
	add_counts(&sheet, summary);
	add_slowest(&sheet, summary);
	add_losses(&sheet, summary);
}
