/*
 * What a command line asks for. The options fill it in and the subcommand settles it; from then on
 * it is constant. What is decided later, such as the back end that works, is the run's own state.
 */
#pragma once

#include "base/arena.h"
#include "capture/capture.h"
#include "cmd/listing.h"
#include "cmd/options/selection.h"
#include "cmd/options/stack_options.h"
#include "cmd/tips.h"
#include "file/input.h"
#include "output/perf/perf_text.h"
#include "output/table/call_counts.h"
#include "output/text/strace_text.h"
#include "query/call_filter.h"
#include "query/event_filter.h"
#include "query/spans.h"
#include "script/language.h"
#include "syscall/catalog.h"

enum subcommand_bit {
	TRACE = 1 << 0,
	RECORD = 1 << 1,
	REPORT = 1 << 2,
	SUMMARY = 1 << 3,
	EXPORT = 1 << 4,
	SCRIPT = 1 << 5,
	LIVE_SCRIPT = 1 << 6, /* spoor script with a target, which has other options */
	PROBE = 1 << 7,
	LIST = 1 << 8,
	DOCTOR = 1 << 9,

	LIVE = TRACE | RECORD | LIVE_SCRIPT,
	READERS = REPORT | SUMMARY | EXPORT | SCRIPT,
};

enum counting {
	COUNTING_NONE,
	COUNTING_ONLY,
	COUNTING_TOO
};

enum colour_choice {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
};

enum interruptible {
	INTERRUPT_DEFAULT,
	INTERRUPT_ANYWHERE,
	INTERRUPT_WAITING,
	INTERRUPT_NEVER,
	INTERRUPT_NOR_SUSPEND
};

enum format {
	FORMAT_STRACE, /* or a summary's text */
	FORMAT_JSON,
	FORMAT_TIMED,
	FORMAT_PERF
};

enum export_format {
	EXPORT_CHROME,
	EXPORT_FOLDED,
	EXPORT_HTML,
	EXPORT_UNCHOSEN
};

struct output_options {
	const char *path; /* or NULL */
	enum format format;
	enum export_format export_format;
	enum colour_choice colour;
	bool to_stderr; /* and not to stdout */
	bool file_per_thread;
	bool unpaged;
	bool comms;
	u32 rows; /* of a summary's tables, or 0 */
	const char *weight;
};

struct reading_options {
	const char *input; /* NULL for trace.data, or else perf.data */
	const char *times; /* as --time takes them */
	struct event_filter_options filter;

	/* What the subcommand wants. */
	struct perf_reading perf;
	bool all_events;     /* scheduling and faults too, unless -e names others */
	bool finishes_calls; /* reads on after --time's end, for the calls that began before */
	bool clock_times;    /* it prints the clock's seconds, so --time may be in those */
	bool aggregates;     /* so it needs the details of descriptors, and shows its progress */
};

struct script_options {
	const char *file; /* as -s names it */
	const struct language *language;
	char **argv;	   /* the file's path, then its arguments */
	char **late_words; /* those of its arguments that follow "--", or NULL */
	const struct language *skeleton;
	struct perf_text_options text;
	bool fields_given;
};

/* -a, -d, -L or -V of spoor probe, with the -x that came before it, if any. */
struct probe_action {
	char letter;
	const char *text;
	const char *program;
};

struct probe_options {
	const char *program;
	const char *module;
	struct probe_action *actions;
	size_t action_count;
	char listing; /* 'l', 'F' or 0 */
	const char *glob;
	bool dry_run;
	bool replaces;
	bool shows_sites;
	bool with_globals;
};

struct run_plan {
	enum subcommand_bit subcommand;
	const char *name;   /* for errors, as in "spoor report" */
	struct arena arena; /* has all that the plan points to, beside argv */
	char **operands;    /* ends with NULL */
	size_t operand_count;
	const char **given; /* the spellings of the options */
	size_t given_count;

	/* With any of these, nothing is run. */
	bool shows_help;
	bool shows_version;
	bool lists_options;
	bool only_checks;

	struct target_options target;
	struct event_options events;
	struct stack_options stacks;
	struct span_options spans;
	struct catalog_options catalog;
	struct capture_options capture;
	struct call_filter_options filter;
	struct reading_options reading;
	struct output_options output;
	struct strace_text_options text;
	struct count_options counts;
	struct script_options script;
	struct probe_options probe;
	struct listing listing;
	struct tip_options tips;

	enum counting counting;
	enum interruptible interruptible;
	bool quiet;		  /* -q of record and probe */
	bool quiet_given;	  /* in any form */
	bool follows_by_old_name; /* -F */
	bool debugs;
	bool string_limit_given;
};

/* With the defaults. */
struct run_plan *run_plan_new(enum subcommand_bit subcommand);
void run_plan_free(struct run_plan *plan);

/* The parts of settling that all LIVE subcommands share, and all READERS. */
bool settle_live(struct run_plan *plan, struct error *error);
bool settle_reading(struct run_plan *plan, struct error *error);
