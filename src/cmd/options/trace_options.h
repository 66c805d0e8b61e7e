/* The command line of spoor trace, which is strace's, and the parts of it that others share. */
#pragma once

#include "capture/capture.h"
#include "capture/process/command.h"
#include "cmd/options/option_parser.h"
#include "cmd/options/stack_options.h"
#include "output/call_counts.h"
#include "output/text/strace_text.h"
#include "query/call_filter.h"
#include "query/spans.h"
#include "syscall/catalog.h"

enum summary {
	SUMMARY_NONE,
	SUMMARY_ONLY,
	SUMMARY_TOO
};
enum colour_choice {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
};
enum interruptible {
	INTERRUPT_DEFAULT,
	INTERRUPT_ALWAYS,
	INTERRUPT_NEVER,
	INTERRUPT_NOR_SUSPEND
};

enum format {
	FORMAT_STRACE,
	FORMAT_JSON,
	FORMAT_TIMED,
	FORMAT_PERF
};

/* A tracepoint, a probe or a clock, as -e names it. */
struct point_request {
	char *text;
	char *filter; /* or NULL */
};

/* The events beside calls. */
struct event_options {
	bool named; /* by -e, so the defaults are off */
	struct point_request *points;
	size_t point_count;
	size_t latest_points; /* the first of those that the last -e named */
	u32 frequency;	      /* or 0 */
	const char *vmlinux;
	const char *source_folder;
	bool marks;
	bool sets_marker; /* $SPOOR_MARKER */
	bool scheduling;
	bool faults;
	bool all_by_default; /* those two as well, if the back end has them */
	bool uring_named;
};

struct trace_options {
	struct command_options command;
	pid_t *pids;
	size_t pid_count;

	struct event_options events;
	struct stack_options stacks;
	struct span_options spans;
	struct catalog_options catalog;
	struct capture_options capture;
	struct call_filter_options filter;
	struct strace_text_options text;
	struct count_options counts;

	const char *output;
	bool output_separately;
	enum format format;
	bool comms;
	bool quiet_given;
	bool backend_given;
	bool columns_given;
	bool string_limit_given;
	enum summary summary;
	enum colour_choice colour;
	enum interruptible interruptible;
};

struct trace_options *trace_options_new(void);

/* Frees its sources too. */
void trace_options_free(struct trace_options *options);

struct grammar trace_grammar(struct trace_options *options);

/* Parts of that, without the letters that mean something else in perf. */
struct grammar target_grammar(struct trace_options *options); /* what to capture */
struct grammar choice_grammar(struct trace_options *options); /* what to take from a recording */
struct grammar layout_grammar(struct trace_options *options); /* how to print it */

/* Whether the options of a live run go together. */
bool trace_options_check(const struct trace_options *options, struct error *error);

/* For -P: a call names a file either as the user did, or through a descriptor, by its real path. */
void add_real_paths(struct trace_options *options);
