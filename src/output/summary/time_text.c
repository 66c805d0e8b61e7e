#include "output/summary/time_text.h"

#include <sys/param.h>

#include "output/summary/tree.h"
#include "output/text/event_text.h"

#define TREE_LINES 12
#define SHARES_SHOWN 3
#define DEEPEST_INDENT 10

static size_t label_width(const struct summary_options *options)
{
	if (options->width)
		return MIN(MAX(options->width / 3, 24), 60);
	return options->rows == SUMMARY_ALL_ROWS ? 60 : 36;
}

static void add_label(struct buffer *buffer, const struct tree_line *line)
{
	const struct thread_row *row = line->first;
	const char *arguments = row && row->command ? strchr(row->command, ' ') : NULL;

	buffer_repeat(buffer, ' ', 2 + 2 * MIN(line->depth, DEEPEST_INDENT));
	if (!row)
		return buffer_printf(buffer, "%llu more thread%s", line->count,
				     line->count == 1 ? "" : "s");
	if (line->depth > DEEPEST_INDENT)
		buffer_printf(buffer, "[%u] ", line->depth);
	if (line->count == 1)
		buffer_printf(buffer, "%u ", row->tid);
	else
		buffer_printf(buffer, "%llu x ", line->count);
	buffer_add_text(buffer, row->is_process ? "" : "{");
	add_name(buffer, row->comm);
	buffer_add_text(buffer, row->is_process ? "" : "}");
	if (line->count == 1 && arguments)
		add_name(buffer, arguments);
}

/* The calls that matter, and the time that no call explains, with the longest first. */
static void add_shares(struct sheet *sheet, const struct time_use *use, bool blocked)
{
	struct time_use parts = time_use_copy(use);
	size_t limit = sheet->options->rows == SUMMARY_ALL_ROWS ? SIZE_MAX : SHARES_SHOWN;
	u64 longest = 0;

	if (blocked) {
		time_use_share(&parts, "page faults")->blocked = use->fault_blocked;
		time_use_share(&parts, "other")->blocked = time_use_blocked_elsewhere(use);
	}
	time_use_sort(&parts, blocked);
	for (size_t i = 0; i < MIN(parts.call_count, limit); i++) {
		u64 time = blocked ? parts.calls[i].blocked : parts.calls[i].time;

		longest = MAX(longest, time);
		if (!time || (time < longest / 100 && limit != SIZE_MAX))
			break;
		buffer_printf(sheet->buffer, "%s%s ", i ? ", " : "", parts.calls[i].name);
		add_duration(sheet->buffer, time);
	}
	time_use_free(&parts);
}

static void add_failures(struct buffer *buffer, const struct tree_line *line)
{
	if (!line->failures)
		return;
	buffer_add_char(buffer, '[');
	if (line->count == 1 && line->first)
		add_exit_status(buffer, line->first->status);
	else
		buffer_printf(buffer, "%llu failed", line->failures);
	buffer_add_text(buffer, "] ");
}

static void add_line(struct sheet *sheet, const struct tree_line *line, bool has_scheduling,
		     bool has_unknown)
{
	add_label(sheet->buffer, line);
	fit_line(sheet, label_width(sheet->options));
	cell_duration(sheet, time_use_total(&line->use));
	for (enum run_state state = RUN_RUNNING; has_scheduling && state <= RUN_BLOCKED; state++)
		cell_duration(sheet, line->use.times.in[state]);
	if (has_unknown)
		cell_duration(sheet, line->use.times.in[RUN_UNKNOWN]);
	buffer_add_text(sheet->buffer, "  ");
	add_failures(sheet->buffer, line);
	add_shares(sheet, &line->use, has_scheduling);
	end_line(sheet);
}

static const char *headings_of(const struct trace_info *info, bool has_unknown)
{
	if (!info->has_scheduling)
		return info->has_calls ? "lifetime|time in calls" : "lifetime|";
	return has_unknown ? "lifetime|running|CPU wait|blocked|unknown|blocked in"
			   : "lifetime|running|CPU wait|blocked|blocked in";
}

void add_tree_text(struct sheet *sheet, const struct trace_summary *summary)
{
	bool has_scheduling = summary->info->has_scheduling, has_unknown = false;
	struct tree tree =
		tree_of(&summary->threads, sheet->options->rows ?: TREE_LINES, has_scheduling);

	for (size_t i = 0; i < tree.count && has_scheduling; i++)
		has_unknown |= tree.lines[i].use.times.in[RUN_UNKNOWN] > 0;
	if (tree.count) {
		add_title(sheet, "Processes and {threads}", 0, 0);
		fit_line(sheet, label_width(sheet->options));
		add_headings(sheet, headings_of(summary->info, has_unknown));
	}
	for (size_t i = 0; i < tree.count; i++)
		add_line(sheet, &tree.lines[i], has_scheduling, has_unknown);
	tree_free(&tree);
}

static void add_states(struct buffer *buffer, const struct run_times *times)
{
	static const char *const names[] = {
		[RUN_RUNNING] = "running ",
		[RUN_WAITING] = ", CPU wait ",
		[RUN_BLOCKED] = ", blocked ",
	};

	for (enum run_state state = RUN_RUNNING; state <= RUN_BLOCKED; state++) {
		buffer_add_text(buffer, names[state]);
		add_duration(buffer, times->in[state]);
	}
	if (times->in[RUN_UNKNOWN]) {
		buffer_add_text(buffer, ", unknown ");
		add_duration(buffer, times->in[RUN_UNKNOWN]);
	}
}

void add_span_use_text(struct sheet *sheet, const struct slow_event *span)
{
	struct buffer *buffer = sheet->buffer;
	const struct time_use *use = &span->use;

	if (span->has_times) {
		fit_line(sheet, CELL_WIDTH + 2);
		add_states(buffer, &use->times);
		end_line(sheet);
	}
	if (!use->call_count && !use->faults)
		return;
	fit_line(sheet, CELL_WIDTH + 2);
	if (use->call_count) {
		buffer_add_text(buffer, "in calls: ");
		add_shares(sheet, use, false);
	}
	if (use->faults)
		buffer_printf(buffer, "%s%llu page fault%s", use->call_count ? "; " : "",
			      use->faults, use->faults == 1 ? "" : "s");
	if (use->timed_faults) {
		buffer_add_text(buffer, ": ");
		add_duration(buffer, use->fault_time);
	}
	end_line(sheet);
}
