#include "analysis/time_use.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

/* The calls that a program makes most often are seldom those that it starts with. */
struct call_share *time_use_share(struct time_use *use, const char *name)
{
	for (size_t i = use->call_count; i--;) {
		if (use->calls[i].name == name)
			return &use->calls[i];
	}
	APPEND(use->calls, use->call_count, (struct call_share){ name });
	return &use->calls[use->call_count - 1];
}

static void add_multiple(struct time_use *sum, const struct time_use *more, s64 factor)
{
	for (int i = 0; i < RUN_STATE_COUNT; i++)
		sum->times.in[i] += factor * more->times.in[i];
	for (size_t i = 0; i < more->call_count; i++) {
		struct call_share *share = time_use_share(sum, more->calls[i].name);

		share->time += factor * more->calls[i].time;
		share->blocked += factor * more->calls[i].blocked;
	}
	sum->faults += factor * more->faults;
	sum->timed_faults += factor * more->timed_faults;
	sum->fault_time += factor * more->fault_time;
	sum->fault_blocked += factor * more->fault_blocked;
}

void time_use_add(struct time_use *sum, const struct time_use *more)
{
	add_multiple(sum, more, 1);
}

struct time_use time_use_since(const struct time_use *use, const struct time_use *earlier)
{
	struct time_use since = time_use_copy(use);

	add_multiple(&since, earlier, -1);
	time_use_sort(&since, false);
	while (since.call_count && !since.calls[since.call_count - 1].time)
		since.call_count--;
	return since;
}

struct time_use time_use_copy(const struct time_use *use)
{
	struct time_use copy = *use;
	size_t size = use->call_count * sizeof(*use->calls);

	copy.calls = size ? memcpy(reallocate(NULL, 1, size), use->calls, size) : NULL;
	return copy;
}

static int by_time(const void *first, const void *second, void *by_blocked)
{
	const struct call_share *a = first, *b = second;
	u64 time_a = *(bool *)by_blocked ? a->blocked : a->time;
	u64 time_b = *(bool *)by_blocked ? b->blocked : b->time;

	return (time_a < time_b) - (time_a > time_b) ?: strcmp(a->name, b->name);
}

void time_use_sort(struct time_use *use, bool by_blocked)
{
	if (use->call_count)
		qsort_r(use->calls, use->call_count, sizeof(*use->calls), by_time, &by_blocked);
}

u64 time_use_blocked_elsewhere(const struct time_use *use)
{
	u64 explained = use->fault_blocked, blocked = use->times.in[RUN_BLOCKED];

	for (size_t i = 0; i < use->call_count; i++)
		explained += use->calls[i].blocked;
	return blocked - MIN(explained, blocked);
}

u64 time_use_total(const struct time_use *use)
{
	u64 total = 0;

	for (int i = 0; i < RUN_STATE_COUNT; i++)
		total += use->times.in[i];
	return total;
}

void time_use_free(struct time_use *use)
{
	free(use->calls);
	*use = (struct time_use){ 0 };
}
