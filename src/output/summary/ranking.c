/* The totals of a summary's rows, and their order. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "output/summary/tables.h"

/* One major fault costs about as much as this many minor ones. */
#define MAJOR_FAULT_WEIGHT 100

struct totals summary_totals(const struct trace_summary *summary)
{
	struct totals totals = { summary->threads.count + summary->threads.unlisted_count };

	for (size_t i = 0; i < summary->calls.count; i++) {
		const struct call_row *row = summary->calls.rows[i];

		*(row->is_operation ? &totals.operations : &totals.calls) += row->count;
		totals.errors += row->is_operation ? 0 : row->errors;
	}
	for (size_t i = 0; i < summary->faults.count; i++) {
		const struct fault_row *row = summary->faults.rows[i];

		totals.faults += row->minor + row->major;
	}
	return totals;
}

static uint64_t call_weight(const void *row)
{
	return ((const struct call_row *)row)->times.total;
}

/* A row may be there only because a thread was in that call at some other event. */
struct call_row **ranked_calls(const struct trace_summary *summary, size_t *count)
{
	struct call_row **rows =
		(struct call_row **)name_table_ranked(&summary->calls, call_weight);

	*count = 0;
	for (size_t i = 0; i < summary->calls.count; i++) {
		if (rows[i]->count)
			rows[(*count)++] = rows[i];
	}
	return rows;
}

static uint64_t error_weight(const void *row)
{
	return ((const struct error_row *)row)->count;
}

struct error_row **ranked_errors(const struct trace_summary *summary)
{
	return (struct error_row **)name_table_ranked(&summary->errors, error_weight);
}

static uint64_t fault_weight(const void *any)
{
	const struct fault_row *row = any;

	return row->minor + MAJOR_FAULT_WEIGHT * row->major;
}

struct fault_row **ranked_faults(const struct trace_summary *summary)
{
	return (struct fault_row **)name_table_ranked(&summary->faults, fault_weight);
}

static uint64_t span_weight(const void *row)
{
	return ((const struct span_row *)row)->times.total;
}

struct span_row **ranked_spans(const struct trace_summary *summary)
{
	return (struct span_row **)name_table_ranked(&summary->spans, span_weight);
}

static uint64_t count_weight(const void *row)
{
	return ((const struct count_row *)row)->count;
}

struct count_row **ranked_counts(const struct name_table *table)
{
	return (struct count_row **)name_table_ranked(table, count_weight);
}

static int by_duration(const void *first, const void *second)
{
	const struct slow_event *a = *(void *const *)first, *b = *(void *const *)second;

	return (a->duration < b->duration) - (a->duration > b->duration)
		       ?: (a->start > b->start) - (a->start < b->start);
}

const struct slow_event **slowest_spans(const struct trace_summary *summary, size_t limit)
{
	const struct name_table *spans = &summary->spans;
	const struct slow_event **chosen = allocate(limit + spans->count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t rank = 0; rank < limit && count < limit; rank++) {
		size_t before = count;

		for (size_t i = 0; i < spans->count; i++) {
			const struct span_row *row = spans->rows[i];

			if (rank < row->slowest.count)
				chosen[count++] = &row->slowest.events[rank];
		}
		qsort(chosen + before, count - before, sizeof(void *), by_duration);
	}
	count = MIN(count, limit);
	chosen[count] = NULL;
	qsort(chosen, count, sizeof(void *), by_duration);
	return chosen;
}
