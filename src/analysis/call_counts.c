#include "analysis/call_counts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/pieces.h"

/* Counts calls from their events, for when the kernel cannot: they are printed or filtered too. */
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

u64 call_count_figure(const struct call_count *row, enum count_column column)
{
	return (u64[COLUMN_COUNT + 1]){
		[COLUMN_PERCENT] = row->all.time,
		[COLUMN_TOTAL] = row->all.time,
		[COLUMN_SHORTEST] = row->all.shortest,
		[COLUMN_LONGEST] = row->all.longest,
		[COLUMN_AVERAGE] = row->all.time / row->all.calls,
		[COLUMN_CALLS] = row->all.calls,
		[COLUMN_ERRORS] = row->errors,
	}[column];
}

static int compare_rows(const void *first, const void *second, void *context)
{
	enum count_column order = *(const enum count_column *)context;
	const struct call_count *a = first, *b = second;
	u64 of_a = call_count_figure(a, order), of_b = call_count_figure(b, order);

	if (order == COLUMN_NAME)
		return strcmp(a->name, b->name);
	return (of_a < of_b) - (of_a > of_b) ?: (int)(a->slot - b->slot);
}

void rank_calls(struct call_counts *counts, const struct call_totals *totals, u32 abi,
		const struct count_options *options, const struct call_decoder *decoder)
{
	enum count_column order = options->order;

	counts->total.name = "total";
	for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
		const struct call_totals *failed = &totals[call_totals_index(abi, slot, true)];
		struct entry_record entry = { .slot = slot, .abi = abi };
		struct call_count row = { decoder->name(decoder, &entry), abi, slot, failed->calls,
					  totals[call_totals_index(abi, slot, false)] };

		call_totals_add(&row.all, failed);
		if (!row.all.calls || !row.name)
			continue;
		row.all.time -= MIN(row.all.time, options->overhead * row.all.calls);
		row.all.shortest -= MIN(row.all.shortest, options->overhead);
		row.all.longest -= MIN(row.all.longest, options->overhead);
		counts->rows[counts->count++] = row;
		counts->total.errors += row.errors;
		call_totals_add(&counts->total.all, &row.all);
	}
	qsort_r(counts->rows, counts->count, sizeof(*counts->rows), compare_rows, &order);
}

void describe_call_count(struct cells *out, const struct call_count *row)
{
	PUT_WORD(out, "kind", "count");
	PUT_NAME(out, "name", row->name);
	PUT_WORD(out, "abi", abi_name(row->abi), .absent = !abi_is_32_bit(row->abi));
	PUT_COUNT(out, "calls", row->all.calls);
	PUT_COUNT(out, "errors", row->errors);
	PUT_DURATION(out, "total", row->all.time);
	PUT_DURATION(out, "shortest", row->all.shortest);
	PUT_DURATION(out, "longest", row->all.longest);
}
