/* Describes a summary's tables and their columns. What was not recorded has no key. */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "analysis/summary_rows.h"
#include "base/text.h"
#include "event/names.h"

/* How many rows text shows of a table, unless asked. */
#define TREE_ROWS 12
#define MANY_ROWS 8
#define SOME_ROWS 5
#define FEW_ROWS 3

/* The places of cells that people see before or after the others. */
#define FIRST (-1)
#define LAST INT8_MAX

static const struct trace_summary *summary_of(const struct cells *out)
{
	return out->context;
}

/* Only text has the note. */
static void put_if_any(struct cells *out, const char *key, u64 number, const char *note)
{
	PUT_COUNT(out, key, number, .absent = !number, .note = TEXT_OR_PAGE(out, note, NULL));
}

static void put_states(struct cells *out, const u64 *in, bool has_columns)
{
	if (!summary_of(out)->info->has_scheduling)
		return;
	if (has_columns && out->view == VIEW_PAGE)
		PUT(out, CELL_STATE_BAR, .heading = "");
	PUT_DURATION(out, "running", in[RUN_RUNNING], .heading = has_columns ? "running" : NULL);
	PUT_DURATION(out, "waiting", in[RUN_WAITING], .heading = has_columns ? "CPU wait" : NULL);
	PUT_DURATION(out, "blocked", in[RUN_BLOCKED], .heading = has_columns ? "blocked" : NULL);
	PUT_DURATION(out, "unknown", in[RUN_UNKNOWN], .heading = has_columns ? "unknown" : NULL,
		     .is_optional = true);
}

static void put_shares(struct cells *out, const struct time_use *use, bool blocked)
{
	for (size_t i = 0; i < use->call_count; i++)
		put_if_any(out, use->calls[i].name,
			   blocked ? use->calls[i].blocked : use->calls[i].time, NULL);
	if (blocked) {
		put_if_any(out, "page faults", use->fault_blocked, NULL);
		put_if_any(out, "other", time_use_blocked_elsewhere(use), NULL);
	}
}

/* Only the tree has a column for the calls. */
static void put_use(struct cells *out, const struct time_use *use, bool in_tree)
{
	const struct trace_info *info = summary_of(out)->info;
	const char *heading = info->has_calls ? "time in calls" : TEXT_OR_PAGE(out, "", NULL);

	put_states(out, use->times.in, true);
	if (info->has_scheduling)
		put_shares(PUT_OBJECT(out, "blocked_in", .heading = in_tree ? "blocked in" : NULL),
			   use, true);
	if (info->has_calls || out->view == VIEW_TEXT)
		put_shares(PUT_OBJECT(out, "in_calls",
				      .heading = in_tree && !info->has_scheduling ? heading : NULL),
			   use, false);
	PUT_COUNT(out, "faults", use->faults, .absent = !info->has_faults);
	PUT_DURATION(out, "fault_time", use->fault_time, .absent = !use->timed_faults);
}

/* Text has a slow span's use of time on lines of its own. */
static void put_use_as_notes(struct cells *out, const struct time_use *use)
{
	const u64 *in = use->times.in;

	if (summary_of(out)->info->has_scheduling) {
		PUT_DURATION(out, NULL, in[RUN_RUNNING], .note = "\n\trunning %");
		PUT_DURATION(out, NULL, in[RUN_WAITING], .note = ", CPU wait %");
		PUT_DURATION(out, NULL, in[RUN_BLOCKED], .note = ", blocked %");
		PUT_DURATION(out, NULL, in[RUN_UNKNOWN], .absent = !in[RUN_UNKNOWN],
			     .note = ", unknown %");
	}
	if (use->call_count)
		put_shares(PUT_OBJECT(out, .note = "\n\tin calls: %"), use, false);
	put_if_any(out, NULL, use->faults,
		   use->call_count ? "; % page fault{s}" : "\n\t% page fault{s}");
	PUT_DURATION(out, NULL, use->fault_time, .absent = !use->timed_faults, .note = ": %");
}

static void put_identity(struct cells *out, const struct thread_row *row, bool with_tid)
{
	PUT_COUNT(out, "pid", row->pid);
	PUT_COUNT(out, "tid", row->tid, .absent = !with_tid);
	PUT_WORD(out, "comm", row->comm);
	PUT_MOMENT(out, "start", row->start);
}

static void put_process(struct cells *out, const struct thread_row *row)
{
	put_if_any(out, "ppid", row->parent_pid, NULL);
	PUT_WORD(out, "command", row->command, .absent = !row->command);
	if (WIFSIGNALED(row->status))
		PUT_WORD(out, "signal", signal_name(WTERMSIG(row->status)) ?: "unknown",
			 .note = "[killed by %] ");
	else
		PUT_COUNT(out, "status", WEXITSTATUS(row->status), .absent = !row->has_status,
			  .note = row->status ? "[exit %] " : NULL);
}

static void describe_process(struct cells *out, const void *row)
{
	put_identity(out, row, false);
	put_process(out, row);
}

static void describe_thread(struct cells *out, const void *row)
{
	const struct thread_row *thread = row;

	put_identity(out, thread, true);
	PUT_DURATION(out, "lifetime", time_use_total(&thread->use));
	put_use(out, &thread->use, false);
	put_if_any(out, "lost", thread->lost, NULL);
}

static void describe_tree_line(struct cells *out, const void *row)
{
	const struct tree_line *line = row;
	bool is_one_process = line->first && line->first->is_process && line->count == 1;

	PUT(out, CELL_TREE_LINE, .line = line,
	    .heading = TEXT_OR_PAGE(out, NULL, "process or {thread}"));
	if (line->first) {
		put_identity(out, line->first, true);
		PUT_BOOLEAN(out, "is_process", line->first->is_process);
	}
	if (is_one_process)
		put_process(out, line->first);
	PUT_COUNT(out, "depth", line->depth);
	PUT_COUNT(out, "count", line->count);
	PUT_COUNT(out, "failures", line->failures,
		  .note = line->failures && !is_one_process ? "[% failed] " : NULL);
	PUT_DURATION(out, "lifetime", time_use_total(&line->use), .heading = "lifetime");
	put_use(out, &line->use, true);
}

static void put_times(struct cells *out, const struct distribution *times)
{
	bool none = !times->count;

	PUT_DURATION(out, "total", times->total, .absent = none && out->view != VIEW_TEXT,
		     .heading = "total", .place = FIRST, .sizes_bar = true);
	PUT_DURATION(out, "p50", distribution_percentile(times, 50), .absent = none,
		     .heading = "p50");
	PUT_DURATION(out, "p99", distribution_percentile(times, 99), .absent = none,
		     .heading = "p99");
	PUT_DURATION(out, "max", times->most, .absent = none, .heading = "max");
	PUT_BOOLEAN(out, "estimated", true,
		    .absent = times->count <= EXACT_VALUE_LIMIT || out->view != VIEW_JSON);
}

static void describe_call(struct cells *out, const void *row)
{
	const struct event_group *group = row;

	PUT_NAME(out, "name", group->named.name, .heading = "call");
	PUT_WORD(out, "kind", group->call.is_operation ? "uring" : "syscall");
	PUT_COUNT(out, "count", group->count, .heading = "count");
	PUT_COUNT(out, "errors", group->errors, .heading = "errors");
	put_if_any(out, "partial", group->unfinished, " (% seen in part)");
	put_times(out, &group->times);
}

static void describe_file(struct cells *out, const void *row)
{
	const struct file_row *file = row;
	bool is_used_pipe =
		*file->reader && *file->writer && starts_with(file->named.name, "pipe:");

	PUT_NAME(out, "name", file->label ?: file->named.name, .heading = "file",
		 .keeps_end = true);
	PUT_COUNT(out, "calls", file->calls, .heading = "calls");
	PUT_DURATION(out, "time", file->time, .heading = "time", .place = FIRST, .sizes_bar = true);
	PUT_SIZE(out, "read", file->read, .heading = "read");
	PUT_SIZE(out, "written", file->written, .heading = "written");
	PUT_WORD(out, "writer", file->writer, .absent = !is_used_pipe,
		 .note = TEXT_OR_PAGE(out, " from %", " %"));
	PUT_WORD(out, "reader", file->reader, .absent = !is_used_pipe,
		 .note = TEXT_OR_PAGE(out, " to %", " → %"));
	PUT_BOOLEAN(out, "at_least", true, .absent = !file->partial,
		    .note = TEXT_OR_PAGE(out, "(at least)  ", " (at least)"),
		    .place = TEXT_OR_PAGE(out, FIRST, 0));
}

static void describe_error(struct cells *out, const void *row)
{
	const struct event_group *group = row;
	const char *error = group->named.name;

	PUT_WORD(out, "error", arena_copy(out->arena, error, strcspn(error, " ")),
		 .heading = "error", .width = 14);
	PUT_WORD(out, "call", group->name);
	PUT_COUNT(out, "count", group->count, .heading = "count", .sizes_bar = true);
	PUT(out, CELL_SAFE_TEXT, "example", .text = group->example, .heading = "example");
}

static void describe_fault(struct cells *out, const void *row)
{
	const struct event_group *group = row;
	u64 major = group->faults.major;

	PUT_NAME(out, "name", group->name, .heading = "file or region", .keeps_end = true);
	PUT_COUNT(out, "minor", group->count - major, .heading = "minor", .sizes_bar = true);
	PUT_COUNT(out, "major", major, .heading = "major", .sizes_bar = true);
	PUT_DURATION(out, "time", group->faults.time, .absent = !group->faults.timed,
		     .heading = "time", .place = FIRST);
}

static void describe_other(struct cells *out, const void *row)
{
	const struct event_group *group = row;
	bool none = strcmp(group->kind, "counter") != 0;

	PUT_NAME(out, "name", group->name, .heading = "name");
	PUT_WORD(out, "kind", group->kind, .heading = "kind", .place = FIRST, .width = 12);
	PUT_COUNT(out, "count", group->count, .heading = "count", .sizes_bar = true);
	PUT_REAL(out, "min", group->counter.least, .absent = none, .note = " (%");
	PUT_REAL(out, "max", group->counter.most, .absent = none,
		 .note = TEXT_OR_PAGE(out, " to %", " to %)"));
	PUT_REAL(out, "last", group->counter.last, .absent = none,
		 .note = TEXT_OR_PAGE(out, ", last %)", NULL));
}

static void describe_function(struct cells *out, const void *row)
{
	const struct event_group *group = row;
	u64 samples = summary_of(out)->totals.samples;

	PUT_NAME(out, "name", group->name, .heading = "function", .keeps_end = true);
	PUT_WORD(out, "kind", group->kind);
	PUT_COUNT(out, "count", group->count, .heading = "samples", .sizes_bar = true);
	PUT(out, CELL_PERCENT, .real = 100.0 * (double)group->count / (double)samples,
	    .heading = TEXT_OR_PAGE(out, "share", NULL));
}

static void describe_span(struct cells *out, const void *row)
{
	const struct event_group *group = row;

	PUT_NAME(out, "name", group->name, .heading = "name");
	PUT_COUNT(out, "count", group->count, .heading = "count");
	put_if_any(out, "unfinished", group->unfinished, " (and % unfinished)");
	put_times(out, &group->times);
}

static void put_slow(struct cells *out, const struct slow_event *slow, const char *name_heading)
{
	PUT_MOMENT(out, "time", slow->start, .heading = TEXT_OR_PAGE(out, "at (ms)", "at"));
	PUT_COUNT(out, "pid", slow->pid);
	PUT_COUNT(out, "tid", slow->tid);
	PUT_WORD(out, "comm", slow->comm);
	PUT_WORD(out, "thread", arena_format(out->arena, "%s/%u", slow->comm, slow->tid),
		 .absent = out->view == VIEW_JSON, .heading = TEXT_OR_PAGE(out, "", "thread"));
	PUT_WORD(out, "kind", slow->kind);
	PUT_NAME(out, "name", slow->name, .heading = name_heading);
	PUT_DURATION(out, "duration", slow->duration, .heading = "took", .place = FIRST,
		     .sizes_bar = !name_heading);
}

static void describe_slow_span(struct cells *out, const void *row)
{
	const struct slow_event *slow = row;

	put_slow(out, slow, TEXT_OR_PAGE(out, "", "name"));
	if (out->view == VIEW_TEXT)
		return put_use_as_notes(out, &slow->use);
	if (slow->has_use)
		put_use(out, &slow->use, false);
	else
		put_states(out, slow->use.times.in, true);
	PUT(out, CELL_CALLS_AND_FAULTS, .heading = "in calls and faults");
}

static void describe_slow_event(struct cells *out, const void *row)
{
	const struct slow_event *slow = row;

	put_slow(out, slow, NULL);
	PUT(out, CELL_SAFE_TEXT, "text", .text = slow->text,
	    .heading = TEXT_OR_PAGE(out, "", "event"));
	if (!strcmp(slow->kind, "syscall"))
		put_states(out, slow->use.times.in, false);
}

static uint64_t weight_of(const void *row)
{
	return ((const struct event_group *)row)->weight;
}

static void add_groups(struct cells *out, struct table *table, enum grouping by)
{
	const struct name_table *groups = &summary_of(out)->groups[by];
	struct event_group **ranked = (void *)name_table_ranked(groups, weight_of);

	/* A call may have a group only because a thread was in it at some other event. */
	for (size_t i = 0; i < groups->count; i++) {
		if (ranked[i]->count || ranked[i]->unfinished)
			table_add_row(out, table, ranked[i]);
	}
	free(ranked);
}

static int by_duration(const void *first, const void *second)
{
	const struct slow_event *a = *(void *const *)first, *b = *(void *const *)second;

	return (a->duration < b->duration) - (a->duration > b->duration)
		       ?: (a->start > b->start) - (a->start < b->start);
}

/* The slowest of each name are chosen before the second slowest of any. */
static void add_slowest_spans(struct cells *out, struct table *table, struct trace_summary *summary)
{
	size_t limit = MIN(table->limit, summary->slowest_limit);

	table->limit = SIZE_MAX;
	for (size_t rank = 0; rank < SLOWEST_OF_A_SPAN && table->count < limit; rank++) {
		size_t before = table->count;

		for (size_t i = 0; i < summary->groups[BY_SPAN].count; i++) {
			const struct event_group *row = summary->groups[BY_SPAN].rows[i];

			if (rank < row->slowest.count)
				table_add_row(out, table, &row->slowest.events[rank]);
		}
		if (table->count == before)
			break;
		qsort(table->rows + before, table->count - before, sizeof(void *), by_duration);
		table->total = table->count = MIN(table->count, limit);
	}
	if (table->count)
		qsort(table->rows, table->count, sizeof(void *), by_duration);
}

/* Text and the page have the tables in different orders. */
static struct table *begin_table(struct cells *out, const char *key, s8 text_place, s8 page_place,
				 struct table table)
{
	table.limit = summary_of(out)->options->rows
			      ?: out->view == VIEW_TEXT ? table.limit
							: SIZE_MAX;
	return put_table(out, key, TEXT_OR_PAGE(out, text_place, page_place), table);
}

#define TABLE(key, text_place, page_place, ...) \
	begin_table(out, key, text_place, page_place, (struct table){ __VA_ARGS__ })

static void put_tree(struct cells *out, struct trace_summary *summary)
{
	const char *title = TEXT_OR_PAGE(out, "Processes and {threads}", "Where the time went");
	struct table *table = TABLE("tree", 0, 0, title, describe_tree_line, TREE_ROWS);

	summary->tree = tree_of(&summary->threads, table->limit, summary->info->has_scheduling);
	table->rows = (const void **)summary->tree.lines;
	table->count = summary->tree.count;
}

/* JSON lists them all, whatever the limit on rows. */
static void put_threads(struct cells *out, const struct threads *threads)
{
	struct table *processes = TABLE("processes", 0, 0, .describe = describe_process);
	struct table *all = TABLE("threads", 0, 0, .describe = describe_thread);
	struct cells *others = PUT_OBJECT(out, "other_threads", .absent = !threads->unlisted_count);

	processes->limit = all->limit = SIZE_MAX;
	for (size_t i = 0; i < threads->count; i++) {
		if (threads->rows[i]->is_process)
			table_add_row(out, processes, threads->rows[i]);
		table_add_row(out, all, threads->rows[i]);
	}
	PUT_COUNT(others, "count", threads->unlisted_count);
	PUT_DURATION(others, "lifetime", time_use_total(&threads->unlisted));
	put_use(others, &threads->unlisted, false);
}

static void put_tables(struct cells *out, struct trace_summary *summary)
{
	struct table *table;

	if (summary->info->has_calls || summary->groups[BY_CALL].count) {
		table = TABLE("calls", 4, 1, "Calls by total time", describe_call, MANY_ROWS);
		add_groups(out, table, BY_CALL);
		table = TABLE("files", 5, 2, "Busiest files and sockets", describe_file, SOME_ROWS);
		files_add_busiest(summary->files, out, table);
		table = TABLE("errors", 6, 7, "Commonest errors", describe_error, FEW_ROWS);
		add_groups(out, table, BY_ERROR);
	}
	if (summary->info->has_faults || summary->totals.faults) {
		table = TABLE("faults", 7, 8, "Page faults", describe_fault, FEW_ROWS);
		add_groups(out, table, BY_FAULT_PLACE);
	}
	table = TABLE("events", 8, 9, "Other events", describe_other, MANY_ROWS);
	add_groups(out, table, BY_KIND_AND_NAME);
	table = TABLE("functions", 3, 4, "Where the samples fell", describe_function, SOME_ROWS);
	add_groups(out, table, BY_FUNCTION);
	table = TABLE("spans", 1, 3, "Spans", describe_span, MANY_ROWS);
	add_groups(out, table, BY_SPAN);
	table = TABLE("slowest_spans", 2, 5, "Slowest spans", describe_slow_span, FEW_ROWS);
	add_slowest_spans(out, table, summary);
	table = TABLE("slowest", 9, 6, "Slowest events", describe_slow_event, SOME_ROWS);
	for (size_t i = 0; i < MIN(summary->slowest.count, table->limit); i++)
		table_add_row(out, table, &summary->slowest.events[i]);
}

static void put_totals(struct cells *out, const struct trace_summary *summary)
{
	const struct threads *threads = &summary->threads;
	bool lacks_calls = !summary->info->has_calls && !summary->totals.calls;

	PUT_COUNT(out, "processes", threads->process_count, .note = ", % process{es}");
	PUT_COUNT(out, "threads", threads->count + threads->unlisted_count,
		  .note = ", % thread{s}");
	PUT_COUNT(out, "calls", summary->totals.calls, .absent = lacks_calls,
		  .note = ", % call{s}");
	PUT_COUNT(out, "errors", summary->totals.errors, .absent = lacks_calls,
		  .note = summary->totals.errors ? " (% failed)" : NULL);
	put_if_any(out, "tampered", summary->totals.tampered, ", % tampered with");
	put_if_any(out, "operations", summary->totals.operations, ", % io_uring operation{s}");
	PUT_COUNT(out, "faults", summary->totals.faults, .note = ", % page fault{s}",
		  .absent = !summary->info->has_faults && !summary->totals.faults);
	PUT_COUNT(out, NULL, summary->lost.events, .note = ", % lost event{s}\n");
}

static void put_recorded(struct cells *out, const struct trace_info *info)
{
	const char *calls = !info->has_calls ? ", system calls" : ", some system calls";
	const char *omitted = arena_format(out->arena, "%s%s%s",
					   info->has_calls && info->has_all_calls ? "" : calls,
					   info->has_scheduling ? "" : ", scheduling",
					   info->has_faults ? "" : ", page faults");

	PUT_WORD(out, "calls", !info->has_calls ? "none" : info->has_all_calls ? "all" : "some");
	PUT_BOOLEAN(out, "scheduling", info->has_scheduling);
	PUT_BOOLEAN(out, "faults", info->has_faults);
	if (*omitted && out->view != VIEW_JSON)
		PUT_WORD(out, "omitted", omitted + 2, .note = "Not in this summary: %\n");
}

static void put_losses(struct cells *out, const struct trace_summary *summary)
{
	PUT_COUNT(out, "events", summary->lost.events, .note = "  % events were lost");
	PUT_COUNT(out, "places", summary->lost.places, .note = " in % place{s}");
	if (!summary->lost.places)
		return;
	PUT_MOMENT(out, "first", summary->lost.first,
		   .note = ", the first at % ms.\n  The figures above lack them.\n");
	PUT(out, CELL_SAFE_TEXT, "cause", .text = summary->lost.cause,
	    .absent = !summary->lost.cause, .note = "  spoor lost them %.\n");
}

static void put_head(struct cells *out, const struct trace_summary *summary)
{
	const char *no_events = "There are no events, or none that the filters let through.\n";
	const struct trace_info *info = summary->info;
	bool is_text = out->view == VIEW_TEXT;

	PUT_WORD(out, "target", info->target, .note = *info->target ? "%\n" : NULL, .place = FIRST);
	PUT_WORD(out, "host", info->host);
	PUT_WORD(out, "kernel", info->kernel);
	PUT_MOMENT(out, "trace_start", info->start);
	PUT_MOMENT(out, "start", summary->start);
	PUT_DURATION(out, "duration", summary->end - summary->start, .place = FIRST,
		     .note = summary->end ? "%" : no_events);
	put_recorded(PUT_OBJECT(out, "recorded"), info);
	put_totals(PUT_OBJECT(out, "totals", .absent = is_text && !summary->end, .place = FIRST),
		   summary);
	put_losses(PUT_OBJECT(out, "lost", .absent = is_text && !summary->lost.places,
			      .heading = "Losses", .place = LAST),
		   summary);

	struct cells *warnings = put_members(out, (struct cell){ CELL_LIST, "warnings" });
	const char *warning;
	u32 topic;

	for (size_t at = 0; (warning = warnings_next(&summary->warnings, &at, &topic));)
		PUT(warnings, CELL_SAFE_TEXT, .text = warning, .note = "Warning: %.\n");
}

struct cells summary_cells(struct trace_summary *summary, enum view view)
{
	struct cells out = { view, summary, &summary->arena };

	put_head(&out, summary);
	if (view == VIEW_JSON)
		put_threads(&out, &summary->threads);
	else
		put_tree(&out, summary);
	put_tables(&out, summary);
	return out;
}
