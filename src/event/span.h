/*
 * A span is two EVENT_SPANs with the same `span` pointer and the thread that began it: one that is
 * SPAN_OPEN, and one in a later state, which comes before the thread's own end.
 */
#pragma once

#include "event/event.h"

enum span_state {
	SPAN_OPEN,
	SPAN_ENDED,	 /* the only state with a true duration: the event's time less `start` */
	SPAN_UNFINISHED, /* its thread, its program or the trace ended first, or events were lost */
	SPAN_END_ONLY,	 /* stands alone, with an empty name: the beginning was not seen */
};

struct marked_span {
	const char *name; /* any bytes but NUL; for --span, "START,END" */
	u64 start;
	enum span_state state;
	u32 depth;			 /* how many of the thread's spans were open as it began */
	bool of_pair;			 /* made by --span, so it need not nest with the others */
	bool cut;			 /* its name */
	struct run_times times_at_start; /* the thread's, if scheduling is recorded */
};

/* How the span's time has divided, up to its event. */
static inline struct run_times span_times(const struct event *event)
{
	return run_times_between(event->span->times_at_start,
				 schedule_times(&event->thread->schedule, event->time));
}
