/*
 * Plays a recording into a consumer, through the filters that all readers share. Each thread's
 * events lie between an EVENT_ATTACH and an EXIT, SUPERSEDED, VANISH or DETACH, also where --time
 * or --comm cuts its life.
 */
#pragma once

#include "cmd/options/trace_options.h"
#include "cmd/run/consumer.h"
#include "file/input.h"
#include "query/event_filter.h"

struct reading_options {
	struct trace_options *shown; /* the caller's; parse them with choice_grammar() */
	const char *input;	     /* NULL for trace.data, or else perf.data */
	const char *times;	     /* as --time takes them */
	struct event_filter_options filter;

	/* What the subcommand wants. */
	struct perf_wishes perf;
	bool all_events;     /* scheduling and faults too, unless -e names others */
	bool descriptors;    /* with their paths and details, without -y */
	bool finishes_calls; /* reads on after --time's end, for the calls that began before */
	bool clock_times;    /* it prints the clock's seconds, so --time may be in those */
	bool shows_progress; /* on stderr, if it is a terminal and the reading is slow */
};

/* -i, --tid, --comm, --cpu and --time. */
struct grammar reading_grammar(struct reading_options *options);

/* Takes A,B as --time does, where a bare number counts in `unit`. */
bool parse_time_range(const char *text, u64 unit, u64 *from, u64 *until);

/* For the help of those that use both grammars. */
#define READING_HELP                                                                                      \
	"  -i FILE           the recording (trace.data); - for standard input\n"                          \
	"Filters\n"                                                                                       \
	"  --pid, --tid, --comm, --cpu LIST   only these\n"                                               \
	"  --time A,B        from A to B, in ms from the start or with a unit: 1.5s,2s\n"                 \
	"  -e EVENT          only these events, named as for recording\n"                                 \
	"  --duration MS     calls that took at least this long;  -Z  that failed;  -P PATH  on a file\n" \
	"  --span START,END  make a span of each such pair of events\n"

/* Reports its own errors, frees what the options hold, and returns spoor's exit status. */
int run_reading(struct reading_options *options, struct consumer *consumer);
