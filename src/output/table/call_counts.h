/* The tables of -c, in strace's layout or as a JSON object for each row. */
#pragma once

#include "analysis/call_counts.h"
#include "base/buffer.h"

/* Returns COLUMN_COUNT for a name that is none. */
enum count_column count_column_named(const char *name);

void add_count_tables(struct buffer *buffer, const struct call_counter *counter);
