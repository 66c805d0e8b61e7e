/* A summary as one JSON object. What was not recorded has no key. */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "event/names.h"
#include "output/json/json_members.h"
#include "output/summary/tables.h"
#include "output/summary/tree.h"

static size_t rows_shown(const struct trace_summary *summary, size_t total)
{
	return MIN(summary->options->rows ?: total, total);
}

static void put_name(struct buffer *out, const char *name)
{
	json_key(out, "name");
	if (add_json_string(out, name, strlen(name)))
		return;
	json_put_raw(out, "name_bytes", "\"");
	for (; *name; name++)
		buffer_add_hex(out, (u8)*name, 2);
	buffer_add_char(out, '"');
}

static void put_if_any(struct buffer *out, const char *key, u64 number)
{
	if (number)
		json_put_number(out, key, number);
}

static void put_states(struct buffer *out, const struct run_times *times)
{
	json_put_number(out, "running", times->in[RUN_RUNNING]);
	json_put_number(out, "waiting", times->in[RUN_WAITING]);
	json_put_number(out, "blocked", times->in[RUN_BLOCKED]);
	json_put_number(out, "unknown", times->in[RUN_UNKNOWN]);
}

static void put_shares(struct buffer *out, const struct time_use *use, bool blocked)
{
	json_put_raw(out, blocked ? "blocked_in" : "in_calls", "{");
	for (size_t i = 0; i < use->call_count; i++)
		put_if_any(out, use->calls[i].name,
			   blocked ? use->calls[i].blocked : use->calls[i].time);
	if (blocked) {
		put_if_any(out, "page faults", use->fault_blocked);
		put_if_any(out, "other", time_use_blocked_elsewhere(use));
	}
	buffer_add_char(out, '}');
}

static void put_use(struct buffer *out, const struct trace_info *info, const struct time_use *use)
{
	if (info->has_scheduling) {
		put_states(out, &use->times);
		put_shares(out, use, true);
	}
	if (info->has_calls)
		put_shares(out, use, false);
	if (info->has_faults)
		json_put_number(out, "faults", use->faults);
	if (use->timed_faults)
		json_put_number(out, "fault_time", use->fault_time);
}

static void put_status(struct buffer *out, const struct thread_row *row)
{
	int signal = WTERMSIG(row->status);

	if (!row->has_status)
		return;
	if (!WIFSIGNALED(row->status))
		json_put_number(out, "status", WEXITSTATUS(row->status));
	else
		json_put_text(out, "signal", signal_name(signal) ?: "unknown");
}

static void put_process(struct buffer *out, const struct thread_row *row)
{
	put_if_any(out, "ppid", row->parent_pid);
	if (row->command)
		json_put_text(out, "command", row->command);
	put_status(out, row);
}

static void begin_thread(struct buffer *out, const struct thread_row *row, bool with_tid)
{
	json_put_raw(out, NULL, "{");
	json_put_number(out, "pid", row->pid);
	if (with_tid)
		json_put_number(out, "tid", row->tid);
	json_put_text(out, "comm", row->comm);
	json_put_number(out, "start", row->start);
}

static void put_processes(struct buffer *out, const struct threads *threads)
{
	json_put_raw(out, "processes", "[");
	for (size_t i = 0; i < threads->count; i++) {
		if (threads->rows[i]->is_process) {
			begin_thread(out, threads->rows[i], false);
			put_process(out, threads->rows[i]);
			buffer_add_char(out, '}');
		}
	}
	buffer_add_char(out, ']');
}

static void put_threads(struct buffer *out, const struct trace_summary *summary)
{
	const struct threads *threads = &summary->threads;

	json_put_raw(out, "threads", "[");
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_row *row = threads->rows[i];

		begin_thread(out, row, true);
		json_put_number(out, "lifetime", row->lifetime);
		put_use(out, summary->info, &row->use);
		put_if_any(out, "lost", row->lost);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	if (!threads->unlisted_count)
		return;
	json_put_raw(out, "other_threads", "{");
	json_put_number(out, "count", threads->unlisted_count);
	json_put_number(out, "lifetime", time_use_total(&threads->unlisted));
	put_use(out, summary->info, &threads->unlisted);
	buffer_add_char(out, '}');
}

static void put_tree(struct buffer *out, const struct trace_summary *summary)
{
	struct tree tree = tree_of(&summary->threads, rows_shown(summary, summary->threads.count),
				   summary->info->has_scheduling);

	json_put_raw(out, "tree", "[");
	for (const struct tree_line *line = tree.lines; line < tree.lines + tree.count; line++) {
		if (line->first) {
			begin_thread(out, line->first, true);
			json_put_raw(out, "is_process", line->first->is_process ? "true" : "false");
		} else {
			json_put_raw(out, NULL, "{");
		}
		if (line->first && line->first->is_process && line->count == 1)
			put_process(out, line->first);
		json_put_number(out, "depth", line->depth);
		json_put_number(out, "count", line->count);
		json_put_number(out, "failures", line->failures);
		json_put_number(out, "lifetime", time_use_total(&line->use));
		put_use(out, summary->info, &line->use);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	tree_free(&tree);
}

static void put_times(struct buffer *out, const struct distribution *times)
{
	if (!times->count)
		return;
	json_put_number(out, "total", times->total);
	json_put_number(out, "p50", distribution_percentile(times, 50));
	json_put_number(out, "p99", distribution_percentile(times, 99));
	json_put_number(out, "max", times->most);
}

static void put_calls(struct buffer *out, const struct trace_summary *summary)
{
	size_t total;
	struct call_row **rows = ranked_calls(summary, &total);

	json_put_raw(out, "calls", "[");
	for (size_t i = 0; i < rows_shown(summary, total); i++) {
		json_put_raw(out, NULL, "{");
		put_name(out, rows[i]->named.name);
		json_put_text(out, "kind", rows[i]->is_operation ? "uring" : "syscall");
		json_put_number(out, "count", rows[i]->count);
		json_put_number(out, "errors", rows[i]->errors);
		put_if_any(out, "partial", rows[i]->unfinished);
		put_times(out, &rows[i]->times);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	free(rows);
}

static void put_files(struct buffer *out, const struct trace_summary *summary)
{
	size_t shown = rows_shown(summary, files_count(summary->files));
	struct file_row **rows = files_busiest(summary->files, shown, &shown);

	json_put_raw(out, "files", "[");
	for (size_t i = 0; i < shown; i++) {
		json_put_raw(out, NULL, "{");
		put_name(out, file_name(rows[i]));
		json_put_number(out, "calls", rows[i]->calls);
		json_put_number(out, "time", rows[i]->time);
		json_put_number(out, "read", rows[i]->read);
		json_put_number(out, "written", rows[i]->written);
		if (is_used_pipe(rows[i])) {
			json_put_text(out, "writer", rows[i]->writer);
			json_put_text(out, "reader", rows[i]->reader);
		}
		if (rows[i]->partial)
			json_put_raw(out, "at_least", "true");
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	free(rows);
}

static void put_errors(struct buffer *out, const struct trace_summary *summary)
{
	struct error_row **rows = ranked_errors(summary);

	json_put_raw(out, "errors", "[");
	for (size_t i = 0; i < rows_shown(summary, summary->errors.count); i++) {
		json_put_raw(out, NULL, "{\"error\":");
		add_json_string(out, rows[i]->named.name, error_name_size(rows[i]));
		json_put_text(out, "call", rows[i]->call->named.name);
		json_put_number(out, "count", rows[i]->count);
		json_put_text(out, "example", rows[i]->example);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	free(rows);
}

static void put_faults(struct buffer *out, const struct trace_summary *summary)
{
	struct fault_row **rows = ranked_faults(summary);

	json_put_raw(out, "faults", "[");
	for (size_t i = 0; i < rows_shown(summary, summary->faults.count); i++) {
		json_put_raw(out, NULL, "{");
		put_name(out, rows[i]->named.name);
		json_put_number(out, "minor", rows[i]->minor);
		json_put_number(out, "major", rows[i]->major);
		if (rows[i]->timed)
			json_put_number(out, "time", rows[i]->time);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	free(rows);
}

static void put_counts(struct buffer *out, const struct trace_summary *summary, const char *key,
		       const struct name_table *table)
{
	struct count_row **rows = ranked_counts(table);

	json_put_raw(out, key, "[");
	for (size_t i = 0; i < rows_shown(summary, table->count); i++) {
		json_put_raw(out, NULL, "{");
		put_name(out, count_name(rows[i]));
		json_put_text(out, "kind", rows[i]->kind);
		json_put_number(out, "count", rows[i]->count);
		if (rows[i]->has_values) {
			json_put_real(out, "min", rows[i]->least);
			json_put_real(out, "max", rows[i]->most);
			json_put_real(out, "last", rows[i]->last);
		}
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	free(rows);
}

static void put_slow(struct buffer *out, const struct trace_summary *summary,
		     const struct slow_event *slow)
{
	json_put_raw(out, NULL, "{");
	json_put_number(out, "time", slow->start);
	json_put_number(out, "pid", slow->pid);
	json_put_number(out, "tid", slow->tid);
	json_put_text(out, "comm", slow->comm);
	json_put_text(out, "kind", slow->kind);
	put_name(out, slow->name);
	json_put_number(out, "duration", slow->duration);
	if (slow->text)
		json_put_text(out, "text", slow->text);
	if (slow->has_use)
		put_use(out, summary->info, &slow->use);
	else if (slow->has_times)
		put_states(out, &slow->use.times);
	buffer_add_char(out, '}');
}

static void put_spans(struct buffer *out, const struct trace_summary *summary)
{
	struct span_row **rows = ranked_spans(summary);
	const struct slow_event **slowest = slowest_spans(summary, summary->slowest_limit);

	json_put_raw(out, "spans", "[");
	for (size_t i = 0; i < rows_shown(summary, summary->spans.count); i++) {
		json_put_raw(out, NULL, "{");
		put_name(out, rows[i]->named.name);
		json_put_number(out, "count", rows[i]->times.count);
		put_if_any(out, "unfinished", rows[i]->unfinished);
		put_times(out, &rows[i]->times);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	json_put_raw(out, "slowest_spans", "[");
	for (size_t i = 0; slowest[i]; i++)
		put_slow(out, summary, slowest[i]);
	buffer_add_char(out, ']');
	free(slowest);
	free(rows);
}

static void put_totals(struct buffer *out, const struct trace_summary *summary)
{
	const struct trace_info *info = summary->info;
	struct totals totals = summary_totals(summary);

	json_put_text(out, "target", info->target);
	json_put_text(out, "host", info->host);
	json_put_text(out, "kernel", info->kernel);
	json_put_number(out, "trace_start", info->start);
	json_put_number(out, "start", summary->start);
	json_put_number(out, "duration", summary->end - summary->start);
	json_put_raw(out, "recorded", "{");
	json_put_text(out, "calls",
		      !info->has_calls	    ? "none"
		      : info->has_all_calls ? "all"
					    : "some");
	json_put_raw(out, "scheduling", info->has_scheduling ? "true" : "false");
	json_put_raw(out, "faults", info->has_faults ? "true" : "false");
	buffer_add_char(out, '}');
	json_put_raw(out, "totals", "{");
	json_put_number(out, "processes", summary->threads.process_count);
	json_put_number(out, "threads", totals.threads);
	if (info->has_calls || totals.calls) {
		json_put_number(out, "calls", totals.calls);
		json_put_number(out, "errors", totals.errors);
	}
	put_if_any(out, "operations", totals.operations);
	if (info->has_faults || totals.faults)
		json_put_number(out, "faults", totals.faults);
	buffer_add_char(out, '}');
	json_put_raw(out, "lost", "{");
	json_put_number(out, "events", summary->lost.events);
	json_put_number(out, "places", summary->lost.places);
	put_if_any(out, "first", summary->lost.first);
	if (summary->lost.places && summary->lost.cause)
		json_put_text(out, "cause", summary->lost.cause);
	buffer_add_char(out, '}');
	json_put_raw(out, "warnings", "[");
	for (size_t i = 0; i < WARNING_TOPIC_COUNT; i++) {
		if (summary->warnings.by_topic[i])
			json_put_text(out, NULL, summary->warnings.by_topic[i]);
	}
	buffer_add_char(out, ']');
}

void add_summary_json(struct buffer *buffer, const struct trace_summary *summary)
{
	buffer_add_char(buffer, '{');
	put_totals(buffer, summary);
	if (summary->options->adds_tree) {
		put_tree(buffer, summary);
	} else {
		put_processes(buffer, &summary->threads);
		put_threads(buffer, summary);
	}
	if (summary->info->has_calls || summary->calls.count) {
		put_calls(buffer, summary);
		put_files(buffer, summary);
		put_errors(buffer, summary);
	}
	if (summary->info->has_faults || summary->faults.count)
		put_faults(buffer, summary);
	put_counts(buffer, summary, "events", &summary->counts);
	put_counts(buffer, summary, "functions", &summary->functions);
	put_spans(buffer, summary);
	json_put_raw(buffer, "slowest", "[");
	for (size_t i = 0; i < summary->slowest.count; i++)
		put_slow(buffer, summary, &summary->slowest.events[i]);
	buffer_add_text(buffer, "]}");
}
