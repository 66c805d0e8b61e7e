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
	struct per_thread hidden_calls;

	struct writer matcher;
	struct writer_ops matcher_ops;
	bool matched;
};

static bool is_chosen_path(const struct call_filter *filter, const void *path, size_t size)
{
	for (size_t i = 0; i < filter->options->path_count; i++) {
		const char *chosen = filter->options->paths[i];

		if (strlen(chosen) == size && !memcmp(chosen, path, size))
			return true;
	}
	return false;
}

static void match_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct call_filter *filter = container_of(out, struct call_filter, matcher);

	if (flags & STRING_PATH && !(flags & STRING_CUT))
		filter->matched |= is_chosen_path(filter, bytes, size);
}

static void match_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct call_filter *filter = container_of(out, struct call_filter, matcher);

	if (descriptor->number < 0)
		return;
	filter->matched |= number_set_has(&filter->options->descriptors, descriptor->number) ||
			   (descriptor->path &&
			    is_chosen_path(filter, descriptor->path, strlen(descriptor->path)));
}

static bool names_chosen_file(struct call_filter *filter, const struct call *call)
{
	filter->matched = !call_filter_reads_arguments(filter->options);
	if (!filter->matched)
		call_write(call, CALL_INPUTS, &filter->matcher);
	return filter->matched;
}

static enum call_status status_of(const struct call *call)
{
	switch (call->state) {
	case CALL_RETURNED:
		return call_failed(call) ? STATUS_FAILED : STATUS_SUCCESSFUL;
	case CALL_DETACHED:
		return STATUS_DETACHED;
	case CALL_RESULT_LOST:
		return STATUS_UNAVAILABLE;
	default:
		return STATUS_UNFINISHED;
	}
}

static bool *call_is_hidden(struct call_filter *filter, const struct event *event)
{
	return per_thread_notes(&filter->hidden_calls, event->thread, sizeof(bool));
}

/* One that was found under way has lasted since then. Of others, one end was not seen at all. */
static bool has_duration(const struct call *call)
{
	return call->state != CALL_RESULT_LOST &&
	       (!call_lacks_start(call) || call->entry->task.head.flags & ENTRY_ATTACHED);
}

static void take_end(struct call_filter *filter, const struct event *event)
{
	const struct call *call = event->call;
	bool is_call = event->kind == EVENT_CALL_END;

	if ((is_call ? *call_is_hidden(filter, event) : !names_chosen_file(filter, call)) ||
	    !(filter->options->statuses & status_of(call)) ||
	    (has_duration(call) && event->time - call->start < filter->options->shortest_call))
		return;
	if (filter->judges_at_end && is_call) {
		struct event entry = *event;

		entry.kind = EVENT_CALL_ENTRY;
		filter->next->take(filter->next, &entry);
	}
	filter->next->take(filter->next, event);
	filter->passed += is_call;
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
				 (fault_file(event) && is_chosen_path(filter, fault_file(event),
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

	if (*filter->limit_reached)
		return;
	if (event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION)
		return take_end(filter, event);
	if (event->kind == EVENT_CALL_ENTRY) {
		*call_is_hidden(filter, event) = !names_chosen_file(filter, event->call);
		if (*call_is_hidden(filter, event) || filter->judges_at_end)
			return;
	}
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

	buffer_free(&filter->hidden_calls.notes);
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
		{ take_event, flush, finish },
		next,
		options,
		judges_at_end,
		.limit_reached = limit_reached,
		.matcher = { &filter->matcher_ops },
		.matcher_ops = writer_ignoring_ops,
	};
	filter->matcher_ops.string = match_string;
	filter->matcher_ops.descriptor = match_descriptor;
	return &filter->sink;
}
