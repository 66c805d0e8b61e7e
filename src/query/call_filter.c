#include "query/call_filter.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "event/faults.h"
#include "event/fields.h"
#include "event/per_thread.h"
#include "event/span.h"

struct call_filter {
	struct sink sink;
	struct sink *next;
	const struct call_filter_options *options;
	bool judges_at_end; /* so an entry is passed on together with its end */
	u64 passed;
	bool *limit_reached;
	struct per_thread entry_states;
	struct call_judge judge;
};

/* What has become of the entry of a thread's call. */
enum entry_state {
	ENTRY_IS_CHOSEN,
	ENTRY_IS_HIDDEN,
	ENTRY_PASSED_EARLY, /* although its call is judged at the end */
};

static enum entry_state *entry_state(struct call_filter *filter, const struct thread *thread)
{
	return per_thread_notes(&filter->entry_states, thread, sizeof(enum entry_state));
}

static void pass_held_entry(struct call_filter *filter, const struct event *later,
			    const struct thread *thread, const struct call *call)
{
	struct event entry = *later;

	if (!filter->judges_at_end || *entry_state(filter, thread) != ENTRY_IS_CHOSEN)
		return;
	entry.kind = EVENT_CALL_ENTRY;
	entry.thread = thread;
	entry.call = call;
	entry.record = &call->entry->task.head;
	filter->next->take(filter->next, &entry);
}

/* For strace, a thread whose execve gives it the leader's id is detached in that call. */
static void take_change_of_id(struct call_filter *filter, const struct event *event)
{
	const struct thread *caller = event->successor;

	if (!caller->call || !(filter->options->statuses & STATUS_DETACHED) ||
	    filter->options->shortest_call || *entry_state(filter, caller) != ENTRY_IS_CHOSEN)
		return;
	pass_held_entry(filter, event, caller, caller->call);
	*entry_state(filter, caller) = ENTRY_PASSED_EARLY;
}

static void take_end(struct call_filter *filter, const struct event *event)
{
	const struct call *call = event->call;
	bool is_call = event->kind == EVENT_CALL_END;

	if ((is_call ? *entry_state(filter, event->thread) == ENTRY_IS_HIDDEN
		     : !names_chosen_file(&filter->judge, call)) ||
	    !has_chosen_end(&filter->judge, call, event->time))
		return;
	if (is_call)
		pass_held_entry(filter, event, event->thread, call);
	filter->next->take(filter->next, event);
	filter->passed += is_call && call->exit;
	*filter->limit_reached =
		filter->options->call_limit && filter->passed >= filter->options->call_limit;
}

/* What comes in floods is judged too, unless it may have lasted and its start was not seen. */
static bool passes(const struct call_filter *filter, const struct event *event)
{
	const struct call_filter_options *options = filter->options;
	bool lasts = event->time - event_start(event) >= options->shortest_call;

	switch (event->kind) {
	case EVENT_FAULT:
		lasts |= (event->record->flags & (FAULT_MAJOR | FAULT_TIMED)) == FAULT_MAJOR;
		return lasts && (!options->path_count ||
				 (fault_file(event) && is_chosen_path(options, fault_file(event),
								      strlen(fault_file(event)))));
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
	case EVENT_WAKEUP:
	case EVENT_POINT:
	case EVENT_MARK:
		return lasts;
	case EVENT_SPAN:
		return lasts || event->span->state == SPAN_END_ONLY;
	default:
		return true;
	}
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct call_filter *filter = container_of(sink, struct call_filter, sink);

	if (*filter->limit_reached && event->kind != EVENT_DETACH &&
	    (event->kind != EVENT_CALL_END || event->call->state != CALL_DETACHED))
		return;
	if (event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION)
		return take_end(filter, event);
	if (event->kind == EVENT_CALL_ENTRY) {
		bool is_chosen = names_chosen_file(&filter->judge, event->call);

		*entry_state(filter, event->thread) = is_chosen ? ENTRY_IS_CHOSEN : ENTRY_IS_HIDDEN;
		if (!is_chosen || filter->judges_at_end)
			return;
	}
	if (event->kind == EVENT_SUPERSEDED)
		take_change_of_id(filter, event);
	if (passes(filter, event))
		filter->next->take(filter->next, event);
}

static bool flush(struct sink *sink)
{
	struct call_filter *filter = container_of(sink, struct call_filter, sink);

	return filter->next->flush(filter->next) && !*filter->limit_reached;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct call_filter *filter = container_of(sink, struct call_filter, sink);
	struct sink *next = filter->next;

	buffer_free(&filter->entry_states.notes);
	free(filter);
	return next->finish(next, error);
}

struct sink *call_filter_new(const struct call_filter_options *options, bool *limit_reached,
			     struct sink *next)
{
	bool judges_at_end = options->statuses != STATUS_ANY || options->shortest_call;

	if (!judges_at_end && !options->call_limit && !call_filter_reads_arguments(options))
		return next;

	struct call_filter *filter = allocate(1, sizeof(*filter));

	*filter = (struct call_filter){
		{ take_event, flush, finish },	next, options, judges_at_end,
		.limit_reached = limit_reached,
	};
	call_judge_init(&filter->judge, options);
	return &filter->sink;
}
