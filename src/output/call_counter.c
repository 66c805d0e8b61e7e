/* Counts calls from their events, for when the kernel cannot: they are printed or filtered too. */
#include <stdlib.h>

#include "base/memory.h"
#include "event/pieces.h"
#include "output/call_counts.h"

struct call_counter {
	struct sink sink;
	struct sink *next;
	struct call_totals *totals;
	bool wall_clock;
	bool alone;
};

static void count_call(struct call_counter *counter, const struct call *call)
{
	struct pieces pieces = pieces_of(&call->exit->head, sizeof(*call->exit));
	const struct piece *cpu_time = pieces_first_of_kind(&pieces, PIECE_CPU_TIME);
	u64 time = cpu_time && !counter->wall_clock ? cpu_time->key
						    : call->exit->head.time - call->start;
	u32 index = call_totals_index(call->entry->abi, call->entry->slot, call_failed(call));

	call_totals_add(&counter->totals[index], &(struct call_totals){ 1, time, time, time });
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct call_counter *counter = container_of(sink, struct call_counter, sink);

	if (event->kind == EVENT_CALL_END && event->call->exit)
		count_call(counter, event->call);
	if (!counter->alone || event->kind == EVENT_ATTACH || event->kind == EVENT_DETACH)
		counter->next->take(counter->next, event);
}

static bool flush(struct sink *sink)
{
	struct sink *next = container_of(sink, struct call_counter, sink)->next;

	return next->flush(next);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct call_counter *counter = container_of(sink, struct call_counter, sink);
	struct sink *next = counter->next;

	free(counter);
	return next->finish(next, error);
}

struct sink *call_counter_new(struct call_totals *totals, bool wall_clock, bool alone,
			      struct sink *next)
{
	struct call_counter *counter = allocate(1, sizeof(*counter));

	*counter = (struct call_counter){
		{ take_event, flush, finish }, next, totals, wall_clock, alone
	};
	return &counter->sink;
}
