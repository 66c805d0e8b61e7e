/* The choice of columns in perf script's text. */
#pragma once

#include "abi/integers.h"
#include "base/error.h"

enum perf_column {
	COLUMN_OF_COMM = 1 << 0,
	COLUMN_OF_PID = 1 << 1,
	COLUMN_OF_TID = 1 << 2,
	COLUMN_OF_CPU = 1 << 3,
	COLUMN_OF_TIME = 1 << 4,
	COLUMN_OF_PERIOD = 1 << 5,
	COLUMN_OF_EVENT = 1 << 6,
	COLUMN_OF_TRACE = 1 << 7,
	COLUMN_OF_ADDRESS = 1 << 8,
	COLUMN_OF_IP = 1 << 9,
	COLUMN_OF_SYMBOL = 1 << 10,
	COLUMN_OF_OFFSET = 1 << 11,
	COLUMN_OF_OBJECT = 1 << 12,
	COLUMN_OF_LINE = 1 << 13,
};

/* Changes to the usual columns. Zeroed, it makes none. */
struct column_choice {
	bool replaces;
	u32 added;
	u32 removed;
};

struct perf_columns {
	struct column_choice of_tracepoints;
	struct column_choice of_samples;
};

/* Takes what perf script's -F does: [trace:|sw:|hw:][+|-]NAME,... */
bool perf_columns_parse(struct perf_columns *columns, const char *text, struct error *error);

static inline u32 chosen_columns(const struct column_choice *choice, u32 usual)
{
	return ((choice->replaces ? 0 : usual) | choice->added) & ~choice->removed;
}
