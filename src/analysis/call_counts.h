/* The table of -c: calls, errors and time, by system call. */
#pragma once

#include "abi/ring.h"
#include "analysis/table.h"
#include "event/event.h"

enum count_column {
	COLUMN_PERCENT,
	COLUMN_TOTAL,
	COLUMN_SHORTEST,
	COLUMN_LONGEST,
	COLUMN_AVERAGE,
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
};

struct call_count {
	const char *name;
	u32 abi;
	u32 slot;
	u64 errors;
	struct call_totals all;
};

struct call_counts {
	struct call_count rows[CALL_SLOTS];
	size_t count;
	struct call_count total;
};

/* Adds the calls that pass to CALL_TOTALS_COUNT totals. With `alone`, only attaching goes on. */
struct sink *call_counter_new(struct call_totals *totals, bool wall_clock, bool alone,
			      struct sink *next);

/* Puts the calls of one ABI, in the order that the options ask for, into a zeroed struct. */
void rank_calls(struct call_counts *counts, const struct call_totals *totals, u32 abi,
		const struct count_options *options, const struct call_decoder *decoder);

/* Times are in nanoseconds. COLUMN_PERCENT gives the total time. */
u64 call_count_figure(const struct call_count *row, enum count_column column);

void describe_call_count(struct cells *out, const struct call_count *row);
