/* The table of -c: calls, errors and time, by system call. */
#pragma once

#include "abi/ring.h"
#include "base/buffer.h"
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

/* Returns COLUMN_COUNT for a name that is none. */
enum count_column count_column_named(const char *name);

/* Adds the calls that pass to CALL_TOTALS_COUNT totals. With `alone`, only attaching goes on. */
struct sink *call_counter_new(struct call_totals *totals, bool wall_clock, bool alone,
			      struct sink *next);

void add_count_table(struct buffer *buffer, const struct call_totals *totals,
		     const struct count_options *options, const struct call_decoder *decoder);
