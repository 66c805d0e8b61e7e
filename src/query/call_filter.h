/* Drops calls by their outcome, their duration, or the files that they touch. */
#pragma once

#include "event/event.h"
#include "query/number_set.h"

enum call_status {
	STATUS_SUCCESSFUL = 1,
	STATUS_FAILED = 2,
	STATUS_UNFINISHED = 4,
	STATUS_UNAVAILABLE = 8,
	STATUS_DETACHED = 16,
	STATUS_ANY = 31,
};

struct call_filter_options {
	unsigned int statuses;
	u64 shortest_call;
	u64 call_limit; /* 0 for none; once it is reached, flushing returns false */

	/* If either is given, a call must name one of them. */
	char **paths;
	size_t path_count;
	bool by_descriptor;
	struct number_set descriptors;
};

static inline bool call_filter_reads_arguments(const struct call_filter_options *options)
{
	return options->path_count || options->by_descriptor;
}

/* Returns `next` itself if nothing is to be dropped. Keeps the pointers. */
struct sink *call_filter_new(const struct call_filter_options *options, bool *limit_reached,
			     struct sink *next);
