/*
 * Pairs marks, or any two events, into spans. Their events replace the marks that begin and end a
 * span. Those of --span lie just outside their pair of events.
 */
#pragma once

#include "event/span.h"

struct span_options {
	const char **pairs; /* each has passed span_pair_check() */
	size_t pair_count;
};

/* Keeps the pointer to the options. */
struct sink *spans_new(const struct span_options *options, struct sink *next);
