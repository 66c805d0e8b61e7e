/* Chooses among recorded events by thread, CPU, time and name. */
#pragma once

#include "event/event.h"
#include "query/number_set.h"

struct event_filter_options {
	/* Each lets all through if it is empty. */
	struct number_set pids;
	struct number_set tids;
	struct number_set cpus;
	char **comms; /* globs */
	size_t comm_count;

	u64 from;
	u64 until;
	u64 signals; /* bit n - 1 selects signal n */
	bool scheduling;
	bool faults;

	/* If `calls` is set, only what these name. */
	const bool (*calls)[CALL_SLOTS];
	char **points; /* globs */
	size_t point_count;
	bool marks;
};

static inline bool event_filter_chooses_threads(const struct event_filter_options *options)
{
	return options->comm_count || !number_set_is_empty(&options->pids) ||
	       !number_set_is_empty(&options->tids);
}

/* What the filter has seen. */
struct event_filter_state {
	u64 running_calls;  /* passed on, and not yet ended */
	bool *points_found; /* the caller's, one for each glob */
};

/* Keeps the pointers. */
struct sink *event_filter_new(const struct event_filter_options *options,
			      struct event_filter_state *state, struct sink *next);
