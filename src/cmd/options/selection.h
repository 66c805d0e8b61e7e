/* The parts of the run's plan that say whom to trace, and which events beside calls. */
#pragma once

#include "abi/integers.h"
#include "capture/process/command.h"

struct target_options {
	struct command_options command;
	pid_t *pids;
	size_t pid_count;
	bool all;
	bool with_children;
};

/* A tracepoint, a probe or a clock, as -e names it. */
struct point_request {
	char *text;
	char *filter; /* or NULL */
};

enum request_kind {
	REQUEST_TRACEPOINT, /* or a saved probe */
	REQUEST_CLOCK,
	REQUEST_KPROBE,
	REQUEST_UPROBE,
	REQUEST_USDT,
	REQUEST_SDT /* a USDT probe by perf's name */
};

/* By the start of its text. */
enum request_kind request_kind_of(const char *text);

struct event_options {
	bool named; /* by -e, so the defaults are off */
	struct point_request *points;
	size_t point_count;
	u32 frequency;	  /* or 0 */
	u32 string_limit; /* as -s gives it, or 0 */
	const char *vmlinux;
	const char *source_folder;
	bool marks;
	bool sets_marker; /* $SPOOR_MARKER */
	bool scheduling;
	bool faults;
	bool all_by_default; /* those two as well, if the back end has them */
	bool uring_named;
	bool is_recorded;
};
