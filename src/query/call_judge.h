/* Whether a call is chosen: by the files that it touches, by its outcome, and by its duration. */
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
	u64 call_limit; /* 0 for none */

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

bool is_chosen_path(const struct call_filter_options *options, const void *path, size_t size);

struct call_judge {
	const struct call_filter_options *options;
	struct writer matcher;
	struct writer_ops matcher_ops;
	bool matched;
};

/* Keeps the pointer. The judge must not move. */
void call_judge_init(struct call_judge *judge, const struct call_filter_options *options);

bool names_chosen_file(struct call_judge *judge, const struct call *call);
bool has_chosen_end(const struct call_judge *judge, const struct call *call, u64 time);
