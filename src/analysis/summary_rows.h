/* What a summary holds, for the code that fills it and the code that shows it. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/files.h"
#include "analysis/process_tree.h"
#include "analysis/summary.h"
#include "event/warnings.h"

#define SLOWEST_OF_A_SPAN 10

struct slow_event {
	u64 start;
	u64 duration;
	u32 pid;
	u32 tid;
	char comm[COMM_SIZE + 1];
	const char *kind; /* as in the JSON of events */
	char *name;
	char *text;   /* safe for a terminal; a span has none */
	bool has_use; /* beyond its times */
	struct time_use use;
};

struct slowest {
	struct slow_event *events; /* the longest first */
	size_t count;
};

/* What events are grouped by. */
enum grouping {
	BY_CALL,
	BY_SPAN,
	BY_ERROR, /* and call */
	BY_FAULT_PLACE,
	BY_FUNCTION, /* in which a sample fell */
	BY_KIND_AND_NAME,
	GROUPING_COUNT
};

/* The events that share a row. */
struct event_group {
	struct named named;
	const char *name; /* the end of that */
	const char *kind; /* of its events; empty for NAME_OF_OTHERS */
	u64 weight;	  /* the heaviest group is shown first */
	u64 count;
	u64 errors;
	u64 unfinished;		   /* or of a start that was not seen */
	struct distribution times; /* lacks calls whose results were lost, and unfinished spans */
	struct slowest slowest;
	char *example;
	union {
		struct {
			bool is_operation;
			bool executes;
			enum file_use use;
		} call;
		struct {
			u64 major;
			u64 timed;
			u64 time;
		} faults;
		struct {
			double least;
			double most;
			double last;
		} counter;
	};
};

struct trace_summary {
	struct sink sink;
	const struct trace_info *info;
	const struct summary_options *options;
	event_text_function *add_event_text;
	size_t slowest_limit;
	u64 start;
	u64 end;

	struct {
		u64 calls;
		u64 errors; /* of calls */
		u64 tampered;
		u64 operations;
		u64 faults;
		u64 samples; /* that fell in a known place */
	} totals;
	struct threads threads;
	struct files *files;
	struct name_table groups[GROUPING_COUNT];
	struct slowest slowest;
	struct {
		u64 events;
		u64 places;
		u64 first;
		const char *cause;
	} lost;
	struct warnings warnings;

	struct event_group *calls_by_slot[ABI_COUNT][CALL_SLOTS];
	struct buffer scratch;

	/* What summary_cells() has made. */
	struct arena arena;
	struct tree tree;
};
