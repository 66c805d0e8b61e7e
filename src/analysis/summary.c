/* Fills a summary's tables from events. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/summary_rows.h"
#include "base/memory.h"
#include "event/faults.h"
#include "event/fields.h"
#include "event/mark.h"
#include "event/names.h"
#include "event/point.h"
#include "event/span.h"
#include "event/stack.h"

#define SLOWEST_DEFAULT 10
#define SLOWEST_LIMIT 1000

/* A row with a distribution grows to some 20 kB, so those tables get less. */
#define TIMED_TABLE_BUDGET ((size_t)400 << 10)
#define TABLE_BUDGET ((size_t)4 << 20)

static void *row_of_parts(struct trace_summary *summary, struct name_table *table,
			  const char *first, const char *between, const char *second)
{
	struct buffer *name = &summary->scratch;

	name->size = 0;
	buffer_add_text(name, first);
	buffer_add_text(name, between);
	buffer_add_text(name, second);
	return name_table_row(table, name->bytes, name->size);
}

static struct call_row *row_of_call(struct trace_summary *summary, const struct call *call)
{
	const struct entry_record *entry = call->entry;
	struct call_row **known = &summary->calls_by_slot[entry->abi][entry->slot];
	bool is_operation = entry->slot >= URING_FIRST_SLOT;

	if (*known)
		return *known;

	struct call_row *row = row_of_parts(summary, &summary->calls,
					    is_operation ? OPERATION_PREFIX : "", "", call->name);

	if (strcmp(row->named.name, NAME_OF_OTHERS) != 0) {
		row->is_operation = is_operation;
		row->executes = !strncmp(call->name, "execve", strlen("execve"));
		row->use = file_use_of(call->name, is_operation);
	}
	/* Calls without a description share a slot. */
	if (call->decoder->name(call->decoder, entry))
		*known = row;
	return row;
}

static char *text_of(struct trace_summary *summary, const struct event *event)
{
	summary->scratch.size = 0;
	summary->add_event_text(&summary->scratch, event);
	return copy_string(buffer_text(&summary->scratch));
}

static void release_slow(struct slow_event *slow)
{
	free(slow->name);
	free(slow->text);
	time_use_free(&slow->use);
}

/* Returns NULL unless it is among the slowest so far. The caller fills in the rest. */
static struct slow_event *add_if_slow(struct slowest *slowest, size_t limit,
				      const struct event *event, u64 duration)
{
	if (slowest->count < limit)
		APPEND(slowest->events, slowest->count, (struct slow_event){ 0 });
	else if (duration <= slowest->events[limit - 1].duration)
		return NULL;

	struct slow_event *slow = &slowest->events[slowest->count - 1];

	release_slow(slow);
	for (; slow > slowest->events && slow[-1].duration < duration; slow--)
		*slow = slow[-1];
	*slow = (struct slow_event){ event->time - duration,
				     duration,
				     event->thread->pid,
				     event->thread->tid,
				     .kind = event_category(event),
				     .name = copy_string(event_title(event)) };
	memcpy(slow->comm, event->thread->comm, COMM_SIZE);
	return slow;
}

static void offer_slow(struct trace_summary *summary, const struct event *event, u64 duration)
{
	struct slow_event *slow =
		add_if_slow(&summary->slowest, summary->slowest_limit, event, duration);

	if (!slow)
		return;
	slow->text = text_of(summary, event);
	slow->has_times = event->kind == EVENT_CALL_END && summary->info->has_scheduling;
	if (slow->has_times)
		slow->use.times = call_times(event);
}

static void count_error(struct trace_summary *summary, const struct event *event,
			struct call_row *call)
{
	u64 number = -event->call->exit->result;
	char *unnamed = error_name(number) ? NULL : format_string("%llu", number);
	struct error_row *row = row_of_parts(summary, &summary->errors,
					     unnamed ?: error_name(number), " ", call->named.name);

	free(unnamed);
	call->errors++;
	summary->totals.errors += !call->is_operation;
	if (!row->count++) {
		row->call = call;
		row->example = text_of(summary, event);
	}
}

static void take_call(struct trace_summary *summary, const struct event *event,
		      struct live_thread *thread)
{
	const struct call *call = event->call;
	struct call_row *row = row_of_call(summary, call);
	u64 duration = event_duration(event);

	row->count++;
	*(row->is_operation ? &summary->totals.operations : &summary->totals.calls) += 1;
	row->unfinished +=
		!call->exit || call->entry->task.head.flags & (ENTRY_LATE | ENTRY_ATTACHED);
	if (thread)
		thread_settle_call(thread, event, call, row->named.name);
	if (call->state == CALL_RESULT_LOST)
		return;
	distribution_add(&row->times, duration);
	files_take(summary->files, call, row->use, duration);
	offer_slow(summary, event, duration);
	if (call_failed(call))
		count_error(summary, event, row);
	else if (row->executes && call->exit && thread)
		thread_note_command(thread, call);
}

/* For an event that may come in the middle of a call. */
static void settle(struct trace_summary *summary, const struct event *event,
		   struct live_thread *thread)
{
	const struct call *call = event->thread->call;

	if (thread && call)
		thread_settle_call(thread, event, call, row_of_call(summary, call)->named.name);
}

static void take_fault(struct trace_summary *summary, const struct event *event,
		       struct live_thread *thread)
{
	struct fault_row *row = row_of_parts(summary, &summary->faults, fault_place(event), "", "");
	unsigned int flags = event->record->flags;

	summary->totals.faults++;
	*(flags & FAULT_MAJOR ? &row->major : &row->minor) += 1;
	if (thread)
		thread_take_fault(thread, event);
	if (flags & FAULT_TIMED) {
		row->timed++;
		row->time += event_duration(event);
		offer_slow(summary, event, event_duration(event));
	}
}

static struct count_row *count(struct trace_summary *summary, struct name_table *table,
			       const char *kind, const char *name)
{
	struct count_row *row = row_of_parts(summary, table, (char[]){ kind[1], 0 }, "", name);

	row->kind = count_name(row) == row->named.name ? "" : kind;
	row->count++;
	return row;
}

static void take_point(struct trace_summary *summary, const struct event *event)
{
	struct point_hit hit;
	struct frame frame;

	if (!point_hit_of(event, &hit))
		return;
	count(summary, &summary->counts, event_category(event), hit.point->full_name);
	if (hit.point->kind == POINT_CLOCK && event_place(event, &frame)) {
		count(summary, &summary->functions, "sample",
		      frame.symbol ?: frame.object ?: "[unknown]");
		summary->totals.samples++;
	}
	if (event_duration(event))
		offer_slow(summary, event, event_duration(event));
}

static void take_mark(struct trace_summary *summary, const struct event *event)
{
	struct mark mark;

	if (mark_kind_of(event) != MARK_COUNTER) {
		count(summary, &summary->counts, "mark", "messages");
		return;
	}
	mark_read(event, &mark);

	struct count_row *row = count(summary, &summary->counts, "counter", mark.text);

	row->least = row->has_values ? MIN(row->least, mark.value) : mark.value;
	row->most = row->has_values ? MAX(row->most, mark.value) : mark.value;
	row->last = mark.value;
	row->has_values = *row->kind;
}

static void take_span(struct trace_summary *summary, const struct event *event,
		      struct live_thread *thread)
{
	const struct marked_span *span = event->span;

	if (span->state == SPAN_END_ONLY || !thread)
		return;
	settle(summary, event, thread);
	if (span->state == SPAN_OPEN)
		return thread_open_span(thread, event);

	struct span_row *row = name_table_row(&summary->spans, span->name, strlen(span->name));
	size_t limit = MIN(summary->slowest_limit, SLOWEST_OF_A_SPAN);
	u64 duration = event_duration(event);
	struct slow_event *slow = NULL;

	if (span->state == SPAN_ENDED) {
		distribution_add(&row->times, duration);
		slow = add_if_slow(&row->slowest, limit, event, duration);
	} else {
		row->unfinished++;
	}
	if (!slow) {
		thread_close_span(thread, event, NULL);
		return;
	}
	slow->has_use = thread_close_span(thread, event, &slow->use);
	slow->has_times = summary->info->has_scheduling;
	slow->use.times = span_times(event);
	time_use_sort(&slow->use, false);
}

static void take_loss(struct trace_summary *summary, const struct event *event,
		      struct live_thread *thread)
{
	summary->lost.events += event->loss.events;
	if (!summary->lost.places++)
		summary->lost.first = event->time;
	if (thread)
		thread->row->lost += event->loss.events;
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct trace_summary *summary = container_of(sink, struct trace_summary, sink);

	if (event->kind == EVENT_WARNING) {
		warnings_put(&summary->warnings, event->warning.topic, event->warning.message);
		return;
	}

	summary->start = summary->start ?: event->time;
	summary->end = MAX(summary->end, event->time);
	if (event->kind == EVENT_CALL_ENTRY)
		return;

	struct live_thread *thread = threads_find(&summary->threads, event);

	switch (event->kind) {
	case EVENT_CALL_END:
		return take_call(summary, event, thread);
	case EVENT_OPERATION:
		return take_call(summary, event, NULL);
	case EVENT_ATTACH:
		return thread ? (void)0 : threads_begin(&summary->threads, event);
	case EVENT_EXIT:
	case EVENT_DETACH:
	case EVENT_SUPERSEDED:
	case EVENT_VANISH:
		settle(summary, event, thread);
		return threads_end(&summary->threads, event);
	case EVENT_SWITCH_IN:
	case EVENT_SWITCH_OUT:
		return thread ? thread_take_switch(thread, event) : (void)0;
	case EVENT_FAULT:
		return take_fault(summary, event, thread);
	case EVENT_POINT:
		return take_point(summary, event);
	case EVENT_MARK:
		return take_mark(summary, event);
	case EVENT_SPAN:
		return take_span(summary, event, thread);
	case EVENT_SIGNAL:
		count(summary, &summary->counts, "signal", event_title(event));
		return;
	case EVENT_LOSS:
		return take_loss(summary, event, thread);
	default:
		return;
	}
}

static bool flush(struct sink *sink)
{
	return true;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct trace_summary *summary = container_of(sink, struct trace_summary, sink);

	threads_complete(&summary->threads);
	for (size_t i = 0; i < summary->threads.count; i++)
		time_use_sort(&summary->threads.rows[i]->use, summary->info->has_scheduling);
	return true;
}

struct trace_summary *summary_create(const struct trace_info *info,
				     const struct summary_options *options,
				     event_text_function *add_event_text)
{
	struct trace_summary *summary = allocate(1, sizeof(*summary));

	summary->sink = (struct sink){ take_event, flush, finish };
	summary->info = info;
	summary->options = options;
	summary->add_event_text = add_event_text;
	summary->slowest_limit = MIN(options->rows ?: SLOWEST_DEFAULT, SLOWEST_LIMIT);
	summary->files = files_new();
	summary->calls = (struct name_table){ sizeof(struct call_row), TIMED_TABLE_BUDGET };
	summary->spans = (struct name_table){ sizeof(struct span_row), TIMED_TABLE_BUDGET };
	summary->errors = (struct name_table){ sizeof(struct error_row), TIMED_TABLE_BUDGET };
	summary->faults = (struct name_table){ sizeof(struct fault_row), TABLE_BUDGET };
	summary->counts = (struct name_table){ sizeof(struct count_row), TABLE_BUDGET };
	summary->functions = summary->counts;
	return summary;
}

struct sink *summary_sink(struct trace_summary *summary)
{
	return &summary->sink;
}

static void slowest_free(struct slowest *slowest)
{
	for (size_t i = 0; i < slowest->count; i++)
		release_slow(&slowest->events[i]);
	free(slowest->events);
}

static void release_call(void *row)
{
	distribution_free(&((struct call_row *)row)->times);
}

static void release_error(void *row)
{
	free(((struct error_row *)row)->example);
}

static void release_span(void *row)
{
	distribution_free(&((struct span_row *)row)->times);
	slowest_free(&((struct span_row *)row)->slowest);
}

void summary_set_loss_cause(struct trace_summary *summary, const char *cause)
{
	summary->lost.cause = cause;
}

void summary_free(struct trace_summary *summary)
{
	if (!summary)
		return;
	arena_free(&summary->arena);
	tree_free(&summary->tree);
	threads_free(&summary->threads);
	files_free(summary->files);
	name_table_free(&summary->calls, release_call);
	name_table_free(&summary->errors, release_error);
	name_table_free(&summary->spans, release_span);
	name_table_free(&summary->faults, NULL);
	name_table_free(&summary->counts, NULL);
	name_table_free(&summary->functions, NULL);
	slowest_free(&summary->slowest);
	warnings_free(&summary->warnings);
	buffer_free(&summary->scratch);
	free(summary);
}
