#include "capture/bpf/copy_keeper.h"

#include <sched.h>

#include "base/time_units.h"
#include "capture/bpf/responder.h"
#include "capture/clock.h"

#define SHRINKING_PERIOD_MS 10000

static void tell_growth(struct copy_keeper *keeper, enum growth growth)
{
	/* Threads that wait would keep the CPU from an ordinary thread. */
	if (sched_getscheduler(0) != SCHED_FIFO)
		growth = GROWTH_STALLED;
	for (size_t i = 0; i < keeper->count; i++)
		keeper->hooks[i]->state->growth = growth;
}

/* Returns the hook that is nearest to running out of copies, or their count if all have enough. */
static size_t nearest_to_limit(struct copy_keeper *keeper)
{
	size_t found = keeper->count;
	u32 fewest = COPY_LIMIT;

	for (size_t i = 0; i < keeper->count; i++) {
		u32 spare = hook_links_spare(keeper->hooks[i]);

		if (spare < fewest) {
			fewest = spare;
			found = i;
		}
	}
	return found;
}

static void adjust_copies(void *context)
{
	struct copy_keeper *keeper = context;
	bool shrinks = clock_now() - keeper->shrunk > SHRINKING_PERIOD_MS * NS_PER_MS;
	bool grown = true;

	for (size_t i; grown && (i = nearest_to_limit(keeper)) < keeper->count;) {
		tell_growth(keeper, GROWTH_UNDER_WAY);
		grown = hook_links_grow(keeper->hooks[i]);
	}
	tell_growth(keeper, grown ? GROWTH_READY : GROWTH_STALLED);
	for (size_t i = 0; shrinks && i < keeper->count; i++)
		hook_links_shrink(keeper->hooks[i]);
	if (shrinks)
		keeper->shrunk = clock_now();
}

bool copy_keeper_start(struct copy_keeper *keeper, int doorbell)
{
	keeper->shrunk = clock_now();
	return !keeper->count ||
	       (keeper->responder = responder_start(doorbell, SHRINKING_PERIOD_MS,
						    PRIORITY_RESPONDER, adjust_copies, keeper));
}

void copy_keeper_stop(struct copy_keeper *keeper)
{
	responder_stop(keeper->responder);
	keeper->responder = NULL;
}
