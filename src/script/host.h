/* Runs a script: gives each event to the handlers that want it. */
#pragma once

#include <signal.h>

#include "event/trace_info.h"
#include "script/language.h"

struct host_options {
	const struct language *language;
	char **argv;	       /* the script's path, then its arguments */
	bool raw_calls;	       /* see perf_view_new() */
	bool descriptor_paths; /* for on_event */
	const char *(*call_name)(u64 abi, u64 number);
	const volatile sig_atomic_t *interrupted; /* once set, no more events are wanted */

	/* If set, called before trace_end. */
	void (*note_end)(void *context);
	void *context;
};

/* How the script ended. */
struct host_result {
	bool ended_early; /* before the first event */
	bool took_events;
	int status; /* once the sink has finished */
};

/* Runs the script's top level and its trace_begin.  */
struct sink *host_new(const struct host_options *options, const struct trace_info *info,
		      struct host_result *result, struct error *error);
