/* Pairs marks, or any two events, into spans. */
#pragma once

#include "event/event.h"

struct span_options {
	const char **pairs; /* each as --span takes it: START,END */
	size_t pair_count;
};

struct marked_span {
	const char *name;
	u64 start;
};

/* Passes all events on, and adds an EVENT_SPAN as each span ends. Keeps the pointer. */
struct sink *spans_new(const struct span_options *options, struct sink *next, struct error *error);
