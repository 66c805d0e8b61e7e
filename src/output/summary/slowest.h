/* Keeps the longest few of many things. */
#pragma once

#include "output/summary/time_use.h"

struct slow_event {
	u64 start;
	u64 duration;
	u32 pid;
	u32 tid;
	char comm[COMM_SIZE + 1];
	const char *kind; /* as in the JSON of events */
	char *name;
	char *text; /* safe for a terminal; a span has none */
	bool has_times;
	bool has_use; /* beyond its times */
	struct time_use use;
};

struct slowest {
	struct slow_event *events; /* the longest first */
	size_t count;
};

static inline bool slowest_wants(const struct slowest *slowest, size_t limit, u64 duration)
{
	return slowest->count < limit || duration > slowest->events[limit - 1].duration;
}

/* Adds one that is wanted, and that ends with the event. The caller fills in the rest. */
struct slow_event *slowest_add(struct slowest *slowest, size_t limit, const struct event *event,
			       u64 duration);

void slowest_free(struct slowest *slowest);
