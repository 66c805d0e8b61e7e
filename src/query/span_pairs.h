/* The events that --span START,END names. */
#pragma once

#include "event/event.h"

struct span_edge {
	char *text;   /* as given */
	char *name;   /* as events have it */
	bool is_mark; /* so the name is a pattern for messages */
	bool seen;
};

struct span_pair {
	const char *text;
	struct span_edge start;
	struct span_edge end;
	bool same_thread; /* the end can only be in the thread of the start */
};

bool span_pair_check(const char *text, struct error *error);

/* Keeps the text, which must have passed that. */
struct span_pair span_pair_of(const char *text);
void span_pair_free(struct span_pair *pair);

/* A call starts a span as it is entered, and ends one as it returns. */
bool span_pair_starts(struct span_pair *pair, const struct event *event);
bool span_pair_ends(struct span_pair *pair, const struct event *event);
