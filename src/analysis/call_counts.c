#include "analysis/call_counts.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/size_units.h"
#include "event/fields.h"

/* Programs choose the names of spans, and the numbers of calls. */
#define TABLE_BUDGET (16 * MB)

static bool is_wall_column(enum count_column column)
{
	return column >= COLUMN_WALL_TOTAL && column <= COLUMN_WALL_AVERAGE;
}

bool counts_need_wall_time(const struct count_options *options)
{
	for (size_t i = 0; i < options->column_count; i++) {
		if (is_wall_column(options->columns[i]))
			return true;
	}
	return is_wall_column(options->order);
}

static struct call_count *row_named(struct call_counter *counter, u32 table, const char *name)
{
	struct call_count *row = name_table_row(&counter->tables[table], name, strlen(name));

	row->table = table;
	return row;
}

static struct call_count *row_of_call(struct call_counter *counter, struct counted_call call)
{
	struct call_count **known = &counter->by_slot[call.abi][call.slot];

	if (*known && !call.number)
		return *known;

	struct entry_record entry = { .slot = call.slot, .abi = call.abi };
	const char *name = counter->decoder->name(counter->decoder, &entry);
	u32 number = call.number ?: call.slot;
	char unknown[32] = NAME_OF_OTHERS;

	if (call.number || call.slot != SYSCALL_SLOTS - 1)
		snprintf(unknown, sizeof(unknown), "syscall_%#llx",
			 abi_is_32_bit(call.abi) ? number : (u64)(s32)number);

	struct call_count *row = row_named(counter, call.abi, name ?: unknown);

	row->position = number;
	row->is_timed = true;
	return call.number ? row : (*known = row);
}

static void add_calls(struct call_counter *counter, struct counted_call call,
		      const struct call_totals *totals, const struct call_totals *wall)
{
	if (!totals->calls ||
	    (call.failed ? counter->options->hides_failures : counter->options->hides_successes))
		return;

	struct call_count *row = row_of_call(counter, call);

	call_totals_add(&row->all, totals);
	call_totals_add(&row->wall, wall);
	row->errors += call.failed ? totals->calls : 0;
}

void call_counter_add(void *context, struct counted_call call, const struct call_totals *totals)
{
	add_calls(context, call, totals, totals);
}

static void count_call(struct call_counter *counter, const struct call *call)
{
	struct pieces pieces = pieces_of(&call->exit->head, sizeof(*call->exit));
	const struct piece *cpu_time = pieces_first_of_kind(&pieces, PIECE_CPU_TIME);
	const struct entry_record *entry = call->entry;
	u64 wall = call->exit->head.time - call->start;
	u64 time = cpu_time && !counter->options->wall_clock ? cpu_time->key : wall;

	add_calls(counter, counted_call(entry->abi, entry->slot, entry->number, call_failed(call)),
		  &(struct call_totals){ 1, time, time, time },
		  &(struct call_totals){ 1, wall, wall, wall });
}

/* Every trace has these, whatever was asked for. */
static bool comes_unasked(const struct event *event)
{
	return event->kind == EVENT_CALL_END || event->kind == EVENT_SIGNAL ||
	       event->kind == EVENT_EXIT || event->kind == EVENT_SUPERSEDED ||
	       event->kind == EVENT_LOSS || event->kind == EVENT_WARNING;
}

static void count_event(struct call_counter *counter, const struct event *event)
{
	const char *kind = comes_unasked(event) ? NULL : event_kind_name(event);

	if (!kind)
		return;

	struct call_count *row = row_named(counter, TABLE_OF_EVENTS, event_title(event));
	u64 time = event_duration(event);

	row->kind = kind;
	row->position = row->named.index;
	row->is_timed |= event_times(event).is_timed;
	row->errors += event->kind == EVENT_OPERATION && call_failed(event->call);
	call_totals_add(&row->all, &(struct call_totals){ 1, time, time, time });
	row->wall = row->all;
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct call_counter *counter = container_of(sink, struct call_counter, sink);

	if (event->kind == EVENT_CALL_END && event->call->exit)
		count_call(counter, event->call);
	else if (counter->options->has_events)
		count_event(counter, event);
	if (!counter->options->alone || event->kind == EVENT_ATTACH || event->kind == EVENT_DETACH)
		counter->next->take(counter->next, event);
}

static bool flush(struct sink *sink)
{
	struct sink *next = container_of(sink, struct call_counter, sink)->next;

	return next->flush(next);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct sink *next = container_of(sink, struct call_counter, sink)->next;

	return next->finish(next, error);
}

struct call_counter *call_counter_new(const struct count_options *options,
				      const struct call_decoder *decoder, struct sink *next)
{
	struct call_counter *counter = allocate(1, sizeof(*counter));

	*counter = (struct call_counter){ { take_event, flush, finish }, next, options, decoder };
	for (u32 table = 0; table <= TABLE_OF_EVENTS; table++)
		counter->tables[table] =
			(struct name_table){ sizeof(struct call_count), TABLE_BUDGET };
	return counter;
}

void call_counter_free(struct call_counter *counter)
{
	for (u32 table = 0; counter && table <= TABLE_OF_EVENTS; table++)
		name_table_free(&counter->tables[table], NULL);
	free(counter);
}

u64 call_count_figure(const struct call_count *row, enum count_column column)
{
	return (u64[COLUMN_COUNT + 1]){
		[COLUMN_PERCENT] = row->all.time,
		[COLUMN_TOTAL] = row->all.time,
		[COLUMN_SHORTEST] = row->all.shortest,
		[COLUMN_LONGEST] = row->all.longest,
		[COLUMN_AVERAGE] = row->all.time / (row->all.calls ?: 1),
		[COLUMN_WALL_TOTAL] = row->wall.time,
		[COLUMN_WALL_SHORTEST] = row->wall.shortest,
		[COLUMN_WALL_LONGEST] = row->wall.longest,
		[COLUMN_WALL_AVERAGE] = row->wall.time / (row->wall.calls ?: 1),
		[COLUMN_CALLS] = row->all.calls,
		[COLUMN_ERRORS] = row->errors,
	}[column];
}

static int compare_rows(const void *first, const void *second, void *context)
{
	enum count_column order = *(const enum count_column *)context;
	const struct call_count *a = first, *b = second;

	/* Hits take no time, so the most frequent come first. */
	if (order < COLUMN_CALLS && !a->is_timed && !b->is_timed)
		order = COLUMN_CALLS;

	u64 of_a = call_count_figure(a, order), of_b = call_count_figure(b, order);

	if (order == COLUMN_NAME)
		return strcmp(a->named.name, b->named.name);
	return (of_a < of_b) - (of_a > of_b)
		       ?: (a->position > b->position) - (a->position < b->position);
}

static void take_off_overhead(struct call_totals *totals, u64 overhead)
{
	totals->time -= overhead > totals->longest ? totals->time
						   : MIN(totals->time, overhead * totals->calls);
	totals->shortest -= MIN(totals->shortest, overhead);
	totals->longest -= MIN(totals->longest, overhead);
	/* A call that is shorter than the overhead counts as 0, not less. */
	totals->time = MAX(totals->time, totals->longest);
}

struct call_counts rank_calls(const struct call_counter *counter, u32 table)
{
	const struct name_table *rows = &counter->tables[table];
	struct call_counts counts = { .total = { { "total" }, .table = table } };
	enum count_column order = counter->options->order;
	u64 overhead = table == TABLE_OF_EVENTS ? 0 : counter->options->overhead;

	for (size_t i = 0; i < rows->count; i++) {
		struct call_count row = *(const struct call_count *)rows->rows[i];

		take_off_overhead(&row.all, overhead);
		take_off_overhead(&row.wall, overhead);
		APPEND(counts.rows, counts.count, row);
		counts.total.errors += row.errors;
		counts.total.is_timed |= row.is_timed;
		call_totals_add(&counts.total.all, &row.all);
		call_totals_add(&counts.total.wall, &row.wall);
	}
	if (counts.count)
		qsort_r(counts.rows, counts.count, sizeof(*counts.rows), compare_rows, &order);
	return counts;
}

void describe_call_count(struct cells *out, const struct call_count *row, bool with_wall_time)
{
	PUT_WORD(out, "kind", "count");
	PUT_NAME(out, "name", row->named.name);
	if (row->kind)
		PUT_WORD(out, "of", row->kind);
	else
		PUT_WORD(out, "abi", abi_name(row->table), .absent = !abi_is_32_bit(row->table));
	PUT_COUNT(out, "calls", row->all.calls);
	PUT_COUNT(out, "errors", row->errors);
	if (!row->is_timed)
		return;
	PUT_DURATION(out, "total", row->all.time);
	PUT_DURATION(out, "shortest", row->all.shortest);
	PUT_DURATION(out, "longest", row->all.longest);
	if (!with_wall_time)
		return;
	PUT_DURATION(out, "wall_total", row->wall.time);
	PUT_DURATION(out, "wall_shortest", row->wall.shortest);
	PUT_DURATION(out, "wall_longest", row->wall.longest);
}
