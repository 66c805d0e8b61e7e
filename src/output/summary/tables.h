/* What a summary holds, for the code that fills it and the code that shows it. */
#pragma once

#include "event/warnings.h"
#include "output/summary/distribution.h"
#include "output/summary/files.h"
#include "output/summary/slowest.h"
#include "output/summary/summary.h"
#include "output/summary/threads.h"
#include "output/text/text_writer.h"

#define OPERATION_PREFIX "uring "

struct call_row {
	struct named named; /* an operation's starts with OPERATION_PREFIX */
	bool is_operation;
	bool executes;
	enum file_use use;
	u64 count;
	u64 errors;
	u64 unfinished; /* or of a start that was not seen: only a part of the time counts */
	struct distribution times; /* lacks those whose results were lost */
};

struct error_row {
	struct named named; /* the error's name, a space, and the call's */
	const struct call_row *call;
	u64 count;
	char *example;
};

struct fault_row {
	struct named named;
	u64 minor;
	u64 major;
	u64 timed;
	u64 time;
};

struct span_row {
	struct named named;
	u64 unfinished;
	struct distribution times;
	struct slowest slowest;
};

/* Of a point, a signal, a counter, the messages, or the samples in a function. */
struct count_row {
	struct named named;
	const char *kind;
	u64 count;
	bool has_values;
	double least;
	double most;
	double last;
};

struct trace_summary {
	struct sink sink;
	const struct trace_info *info;
	const struct summary_options *options;
	size_t slowest_limit;
	u64 start;
	u64 end;

	struct threads threads;
	struct files *files;
	struct name_table calls;
	struct name_table errors;
	struct name_table faults;
	struct name_table spans;
	struct name_table counts; /* the first byte of a name keeps the kinds apart */
	struct name_table functions;
	struct slowest slowest;
	struct {
		u64 events;
		u64 places;
		u64 first;
		const char *cause;
	} lost;
	struct warnings warnings;

	struct call_row *calls_by_slot[ABI_COUNT][CALL_SLOTS];
	struct buffer scratch;
	struct text_writer text;
};

struct totals {
	u64 threads;
	u64 calls;
	u64 errors; /* of calls */
	u64 operations;
	u64 faults;
};

struct totals summary_totals(const struct trace_summary *summary);

/* Each returns the rows in the order in which they are shown, in an array to be freed. */
struct call_row **ranked_calls(const struct trace_summary *summary, size_t *count);
struct error_row **ranked_errors(const struct trace_summary *summary);
struct fault_row **ranked_faults(const struct trace_summary *summary);
struct span_row **ranked_spans(const struct trace_summary *summary);
struct count_row **ranked_counts(const struct name_table *table);

/* The slowest of each name come before the second slowest of any. The array ends with NULL. */
const struct slow_event **slowest_spans(const struct trace_summary *summary, size_t limit);

/* The length of the error's name at the start of the row's. */
static inline size_t error_name_size(const struct error_row *row)
{
	return strcspn(row->named.name, " ");
}

static inline const char *count_name(const struct count_row *row)
{
	return row->named.name + !!strcmp(row->named.name, NAME_OF_OTHERS);
}
