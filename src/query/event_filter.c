#include "query/event_filter.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/memory.h"
#include "event/fields.h"
#include "event/per_thread.h"

struct event_filter {
	struct sink sink;
	struct sink *next;
	const struct event_filter_options *options;
	struct event_filter_state *state;
	struct per_thread threads;
};

struct thread_choice {
	bool thread; /* its events are being passed on */
	bool call;   /* the entry of its running call was */
};

static bool admits(const struct number_set *set, u32 number)
{
	return number_set_is_empty(set) || number_set_has(set, (int)number);
}

static bool is_chosen_thread(const struct event_filter_options *options,
			     const struct thread *thread)
{
	bool named = !options->comm_count;

	for (size_t i = 0; i < options->comm_count && !named; i++) {
		const char *comm = options->comms[i];

		/* The kernel keeps only the start of a long name. */
		named = !strncmp(comm, thread->comm, COMM_SIZE - 1) ||
			!fnmatch(comm, thread->comm, 0);
	}
	return named && admits(&options->pids, thread->pid) && admits(&options->tids, thread->tid);
}

static bool is_chosen_point(const struct event_filter *filter, const struct event *event)
{
	const char *name = event_name(event);
	bool found = false;

	for (size_t i = 0; i < filter->options->point_count; i++) {
		if (!fnmatch(filter->options->points[i], name, 0))
			found = filter->state->points_found[i] = true;
	}
	return found;
}

static bool is_chosen_kind(const struct event_filter *filter, const struct event *event)
{
	const struct event_filter_options *options = filter->options;

	switch (event->kind) {
	case EVENT_CALL_ENTRY:
	case EVENT_OPERATION:
		return !options->calls ||
		       options->calls[event->call->entry->abi][event->call->entry->slot];
	case EVENT_SIGNAL:
	case EVENT_STOP:
		return options->signals >> ((event->signal.number - 1U) % 64) & 1;
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
	case EVENT_WAKEUP:
		return options->scheduling;
	case EVENT_FAULT:
		return options->faults;
	case EVENT_POINT:
		return !options->calls || is_chosen_point(filter, event);
	case EVENT_MARK:
	case EVENT_SPAN:
		return !options->calls || options->marks;
	default:
		return true;
	}
}

static bool is_chosen_moment(const struct event_filter_options *options, const struct event *event)
{
	u64 start = event_start(event);

	return start >= options->from && start <= options->until &&
	       admits(&options->cpus, event_origin(event).cpu);
}

static void pass(struct event_filter *filter, const struct event *event)
{
	filter->next->take(filter->next, event);
}

static struct thread_choice *choice_of(struct event_filter *filter, const struct event *event)
{
	return per_thread_notes(&filter->threads, event->thread, sizeof(struct thread_choice));
}

/* Makes the thread's events begin or end here. */
static void turn(struct event_filter *filter, const struct event *event, bool chosen)
{
	struct event edge = *event;

	choice_of(filter, event)->thread = chosen;
	edge.record = NULL;
	edge.kind = chosen ? EVENT_ATTACH : EVENT_DETACH;
	if (event->kind != edge.kind)
		edge.attach = (typeof(edge.attach)){ ATTACH_EARLIER, 0, event->thread->parent_pid };
	pass(filter, &edge);
}

static void take_call_end(struct event_filter *filter, const struct event *event)
{
	if (!choice_of(filter, event)->call)
		return;
	choice_of(filter, event)->call = false;
	filter->state->running_calls--;
	pass(filter, event);
}

static void take_thread_end(struct event_filter *filter, const struct event *event)
{
	if (!choice_of(filter, event)->thread)
		return;
	if (event->time > filter->options->until ||
	    (event->kind == EVENT_EXIT && !admits(&filter->options->cpus, event->cpu)))
		return turn(filter, event, false);
	pass(filter, event);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct event_filter *filter = container_of(sink, struct event_filter, sink);
	const struct event_filter_options *options = filter->options;
	const struct thread *thread = event->thread;
	struct thread_choice *choice = choice_of(filter, event);

	if (event->kind == EVENT_CALL_END)
		return take_call_end(filter, event);
	if (event->time < options->from)
		return;

	bool chosen = is_chosen_thread(options, thread);

	if (thread->serial && chosen != choice->thread && !choice->call &&
	    event->time <= options->until)
		turn(filter, event, chosen);

	switch (event->kind) {
	case EVENT_ATTACH:
		return;
	case EVENT_DETACH:
	case EVENT_EXIT:
	case EVENT_SUPERSEDED:
	case EVENT_VANISH:
		return take_thread_end(filter, event);
	case EVENT_LOSS:
	case EVENT_WARNING:
		if (chosen || !thread->tid)
			pass(filter, event);
		return;
	default:
		if (!chosen || !is_chosen_kind(filter, event) || !is_chosen_moment(options, event))
			return;
		if (event->kind == EVENT_CALL_ENTRY) {
			choice->call = true;
			filter->state->running_calls++;
		}
		pass(filter, event);
	}
}

/* For when only the default events are to be left out, which is the common case. */
static void take_by_kind(struct sink *sink, const struct event *event)
{
	struct event_filter *filter = container_of(sink, struct event_filter, sink);

	if (event->kind == EVENT_CALL_ENTRY || is_chosen_kind(filter, event))
		pass(filter, event);
}

static bool flush(struct sink *sink)
{
	struct sink *next = container_of(sink, struct event_filter, sink)->next;

	return next->flush(next);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct event_filter *filter = container_of(sink, struct event_filter, sink);
	struct sink *next = filter->next;

	buffer_free(&filter->threads.notes);
	free(filter);
	return next->finish(next, error);
}

struct sink *event_filter_new(const struct event_filter_options *options,
			      struct event_filter_state *state, struct sink *next)
{
	struct event_filter *filter = allocate(1, sizeof(*filter));
	bool narrows = options->calls || options->from || options->until != UINT64_MAX ||
		       event_filter_chooses_threads(options) ||
		       !number_set_is_empty(&options->cpus);

	*filter = (struct event_filter){
		{ narrows ? take_event : take_by_kind, flush, finish }, next, options, state
	};
	return &filter->sink;
}
