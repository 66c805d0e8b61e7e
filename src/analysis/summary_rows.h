/* What a summary holds, for the code that fills it and the code that shows it. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/files.h"
#include "analysis/process_tree.h"
#include "analysis/summary.h"
#include "event/warnings.h"

#define OPERATION_PREFIX "uring "
#define SLOWEST_OF_A_SPAN 10

struct slow_event {
	u64 start;
	u64 duration;
	u32 pid;
	u32 tid;
	char comm[COMM_SIZE + 1];
	const char *kind; /* as in the JSON of events */
	char *name;
	char *text; /* safe for a terminal; a span has none */
	bool has_times;
	bool has_use; /* beyond its times */
	struct time_use use;
};

struct slowest {
	struct slow_event *events; /* the longest first */
	size_t count;
};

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

struct totals {
	u64 calls;
	u64 errors; /* of calls */
	u64 operations;
	u64 faults;
	u64 samples; /* that fell in a known place */
};

struct trace_summary {
	struct sink sink;
	const struct trace_info *info;
	const struct summary_options *options;
	event_text_function *add_event_text;
	size_t slowest_limit;
	u64 start;
	u64 end;

	struct totals totals;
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

	/* What summary_cells() has made. */
	struct arena arena;
	struct tree tree;
};

static inline const char *count_name(const struct count_row *row)
{
	return row->named.name + !!strcmp(row->named.name, NAME_OF_OTHERS);
}
