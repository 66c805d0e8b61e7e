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
	struct call_judge judge;
};

static bool *call_is_hidden(struct call_filter *filter, const struct event *event)
{
	return per_thread_notes(&filter->hidden_calls, event->thread, sizeof(bool));
}

static void take_end(struct call_filter *filter, const struct event *event)
{
	const struct call *call = event->call;
	bool is_call = event->kind == EVENT_CALL_END;

	if ((is_call ? *call_is_hidden(filter, event) : !names_chosen_file(&filter->judge, call)) ||
	    !has_chosen_end(&filter->judge, call, event->time))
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

	if (*filter->limit_reached)
		return;
	if (event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION)
		return take_end(filter, event);
	if (event->kind == EVENT_CALL_ENTRY) {
		*call_is_hidden(filter, event) = !names_chosen_file(&filter->judge, event->call);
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
		{ take_event, flush, finish },	next, options, judges_at_end,
		.limit_reached = limit_reached,
	};
	call_judge_init(&filter->judge, options);
	return &filter->sink;
}
