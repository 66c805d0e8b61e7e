/* The tables of -c: calls, errors and time, by system call and by the name of any other event. */
#pragma once

#include "abi/totals.h"
#include "analysis/table.h"
#include "base/name_table.h"
#include "event/event.h"

/* There is a table for each ABI, and then this one. */
#define TABLE_OF_EVENTS ABI_COUNT

enum count_column {
	COLUMN_PERCENT,
	COLUMN_TOTAL,
	COLUMN_SHORTEST,
	COLUMN_LONGEST,
	COLUMN_AVERAGE,
	COLUMN_WALL_TOTAL,
	COLUMN_WALL_SHORTEST,
	COLUMN_WALL_LONGEST,
	COLUMN_WALL_AVERAGE,
	COLUMN_CALLS,
	COLUMN_ERRORS,
	COLUMN_NAME,
	COLUMN_COUNT,
};

struct count_options {
	enum count_column columns[COLUMN_COUNT];
	size_t column_count;
	enum count_column order; /* COLUMN_COUNT: by the call's number */
	u64 overhead;		 /* taken off each call */
	bool wall_clock;
	bool json;
	bool alone;	      /* of the events, only attaching goes on */
	bool has_events;      /* beside system calls */
	bool hides_successes; /* this and the next are for what the kernel has counted */
	bool hides_failures;
};

/* Whether a wall-* column is shown or sorted by. */
bool counts_need_wall_time(const struct count_options *options);

struct call_count {
	struct named named;
	const char *kind; /* as in JSON, if it is no system call */
	u32 table;
	u64 position; /* in the order of numbers */
	u64 errors;
	bool is_timed;
	struct call_totals all;
	struct call_totals wall; /* by the clock, also without -w */
};

struct call_counter {
	struct sink sink;
	struct sink *next;
	const struct count_options *options;
	const struct call_decoder *decoder;
	struct name_table tables[TABLE_OF_EVENTS + 1];
	struct call_count *by_slot[ABI_COUNT][CALL_SLOTS];
};

struct call_counts {
	struct call_count *rows; /* to be freed */
	size_t count;
	struct call_count total;
};

/* Counts the events that pass. Its tables outlast the sink's finish. */
struct call_counter *call_counter_new(const struct count_options *options,
				      const struct call_decoder *decoder, struct sink *next);
void call_counter_free(struct call_counter *counter);

/* The context is the counter. */
totals_function call_counter_add;

/* The rows of one table, in the order that the options ask for. */
struct call_counts rank_calls(const struct call_counter *counter, u32 table);

/* Times are in nanoseconds. COLUMN_PERCENT gives the total time. */
u64 call_count_figure(const struct call_count *row, enum count_column column);

void describe_call_count(struct cells *out, const struct call_count *row, bool with_wall_time);
