/* Fills a summary's tables from events. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/summary_rows.h"
#include "base/memory.h"
#include "base/text.h"
#include "event/faults.h"
#include "event/fields.h"
#include "event/mark.h"
#include "event/names.h"
#include "event/span.h"
#include "event/stack.h"

#define SLOWEST_DEFAULT 10
#define SLOWEST_LIMIT 1000

/* One major fault costs about as much as this many minor ones. */
#define MAJOR_FAULT_WEIGHT 100

/* A group with durations or an example can grow to some 20 kB, so their tables get less. */
#define SMALL_BUDGET ((size_t)640 << 10)
#define LARGE_BUDGET ((size_t)8 << 20)

/* The prefix keeps apart groups of one name. */
static struct event_group *group_of(struct trace_summary *summary, enum grouping by,
				    const char *kind, const char *prefix, const char *name)
{
	struct buffer *key = &summary->scratch;

	key->size = 0;
	buffer_add_text(key, prefix);
	buffer_add_text(key, name);

	struct event_group *group = name_table_row(&summary->groups[by], key->bytes, key->size);

	if (!group->name) {
		bool is_own = !strcmp(group->named.name, buffer_text(key));

		group->name = group->named.name + (is_own ? strlen(prefix) : 0);
		group->kind = is_own ? kind : "";
	}
	return group;
}

static void count_in(struct event_group *group, u64 weight)
{
	group->count++;
	group->weight += weight;
}

static struct event_group *group_of_call(struct trace_summary *summary, const struct call *call)
{
	const struct entry_record *entry = call->entry;
	struct event_group **known = &summary->calls_by_slot[entry->abi][entry->slot];
	bool is_operation = entry->slot >= URING_FIRST_SLOT;

	if (*known)
		return *known;

	struct event_group *group =
		group_of(summary, BY_CALL, "call", is_operation ? "uring " : "", call->name);

	if (*group->kind) {
		group->call.is_operation = is_operation;
		group->call.executes = starts_with(call->name, "execve");
		group->call.use = file_use_of(call->name, is_operation);
	}
	/* Calls without a description share a slot. */
	if (call->decoder->name(call->decoder, entry))
		*known = group;
	return group;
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
	*slow = (struct slow_event){ event_start(event),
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
	if (event->kind == EVENT_CALL_END)
		slow->use.times = call_times(event);
}

static void count_error(struct trace_summary *summary, const struct event *event,
			struct event_group *call)
{
	u64 number = -event->call->exit->result;
	char prefix[48];

	if (error_name(number))
		snprintf(prefix, sizeof(prefix), "%s ", error_name(number));
	else
		snprintf(prefix, sizeof(prefix), "%llu ", number);

	struct event_group *group = group_of(summary, BY_ERROR, "error", prefix, call->named.name);

	count_in(group, 1);
	group->example = group->example ?: text_of(summary, event);
	call->errors++;
	summary->totals.errors += !call->call.is_operation;
}

static void take_call(struct trace_summary *summary, const struct event *event,
		      struct thread_row *thread)
{
	const struct call *call = event->call;
	struct event_group *group = group_of_call(summary, call);
	u64 duration = event_duration(event);

	count_in(group, duration);
	*(group->call.is_operation ? &summary->totals.operations : &summary->totals.calls) += 1;
	summary->totals.tampered += !!call_tampering(call);
	group->unfinished += !call->exit || call_lacks_start(call);
	if (thread)
		thread_settle_call(thread, event, call, group->named.name);
	if (call->state == CALL_RESULT_LOST)
		return;
	distribution_add(&group->times, duration);
	offer_slow(summary, event, duration);
	if (call_is_mark(call))
		return;
	files_take(summary->files, call, group->call.use, duration);
	if (call_failed(call))
		count_error(summary, event, group);
	else if (group->call.executes && call->exit && thread)
		thread_note_command(thread, call);
}

/* For an event that may come in the middle of a call. */
static void settle(struct trace_summary *summary, const struct event *event,
		   struct thread_row *thread)
{
	const struct call *call = event->thread->call;

	if (thread && call)
		thread_settle_call(thread, event, call, group_of_call(summary, call)->named.name);
}

static void take_fault(struct trace_summary *summary, const struct event *event,
		       struct thread_row *thread)
{
	struct event_group *group =
		group_of(summary, BY_FAULT_PLACE, "fault", "", fault_place(event));
	bool is_major = event->record->flags & FAULT_MAJOR;

	count_in(group, is_major ? MAJOR_FAULT_WEIGHT : 1);
	group->faults.major += is_major;
	summary->totals.faults++;
	if (thread)
		thread_take_fault(thread, event);
	if (event_times(event).is_timed) {
		group->faults.timed++;
		group->faults.time += event_duration(event);
		offer_slow(summary, event, event_duration(event));
	}
}

/* The second letters of the kinds differ. */
static struct event_group *count_other(struct trace_summary *summary, const char *kind,
				       const char *name)
{
	struct event_group *group =
		group_of(summary, BY_KIND_AND_NAME, kind, (char[]){ kind[1], 0 }, name);

	count_in(group, 1);
	return group;
}

static void take_other(struct trace_summary *summary, const struct event *event)
{
	const char *kind = event_category(event);
	struct frame frame;

	if (!kind)
		return;
	count_other(summary, kind, event_title(event));
	if (!strcmp(kind, "sample") && event_place(event, &frame)) {
		const char *function = frame.symbol ?: frame.object ?: "[unknown]";

		count_in(group_of(summary, BY_FUNCTION, kind, "", function), 1);
		summary->totals.samples++;
	}
	if (event_duration(event))
		offer_slow(summary, event, event_duration(event));
}

static void take_counter(struct trace_summary *summary, const struct event *event)
{
	struct mark mark;

	mark_read(event, &mark);

	struct event_group *group = count_other(summary, "counter", mark.text);
	bool is_first = group->count == 1;

	group->counter.least = is_first ? mark.value : MIN(group->counter.least, mark.value);
	group->counter.most = is_first ? mark.value : MAX(group->counter.most, mark.value);
	group->counter.last = mark.value;
}

static void take_span(struct trace_summary *summary, const struct event *event,
		      struct thread_row *thread)
{
	if (event->span->state == SPAN_END_ONLY || !thread)
		return;
	settle(summary, event, thread);
	if (event->span->state == SPAN_OPEN)
		return thread_open_span(thread, event);

	struct event_group *group = group_of(summary, BY_SPAN, "span", "", event->span->name);
	size_t limit = MIN(summary->slowest_limit, SLOWEST_OF_A_SPAN);
	struct slow_event *slow = NULL;

	if (event->span->state == SPAN_ENDED) {
		count_in(group, event_duration(event));
		distribution_add(&group->times, event_duration(event));
		slow = add_if_slow(&group->slowest, limit, event, event_duration(event));
	} else {
		group->unfinished++;
	}

	bool was_open = thread_close_span(thread, event, slow ? &slow->use : NULL);

	if (slow) {
		slow->has_use = was_open;
		slow->use.times = span_times(event);
	}
}

static void take_loss(struct trace_summary *summary, const struct event *event,
		      struct thread_row *thread)
{
	summary->lost.events += event->loss.events;
	if (!summary->lost.places++)
		summary->lost.first = event->time;
	if (thread)
		thread->lost += event->loss.events;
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

	struct thread_row *thread = hash_map_find(&summary->threads.live, event->thread->serial);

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
	case EVENT_MARK:
		return mark_kind_of(event) == MARK_COUNTER
			       ? take_counter(summary, event)
			       : (void)count_other(summary, "mark", "messages");
	case EVENT_SPAN:
		return take_span(summary, event, thread);
	case EVENT_LOSS:
		return take_loss(summary, event, thread);
	default:
		return take_other(summary, event);
	}
}

static bool flush(struct sink *sink)
{
	return true;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct trace_summary *summary = container_of(sink, struct trace_summary, sink);
	const struct trace_info *info = summary->info;

	if (info->is_wide && info->end > MAX(info->start, info->from)) {
		summary->start = MAX(info->start, info->from);
		summary->end = info->end;
	}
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
	for (enum grouping by = 0; by < GROUPING_COUNT; by++)
		summary->groups[by] =
			(struct name_table){ sizeof(struct event_group),
					     by <= BY_ERROR ? SMALL_BUDGET : LARGE_BUDGET };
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

static void release_group(void *row)
{
	struct event_group *group = row;

	distribution_free(&group->times);
	slowest_free(&group->slowest);
	free(group->example);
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
	for (enum grouping by = 0; by < GROUPING_COUNT; by++)
		name_table_free(&summary->groups[by], release_group);
	slowest_free(&summary->slowest);
	warnings_free(&summary->warnings);
	buffer_free(&summary->scratch);
	free(summary);
}
