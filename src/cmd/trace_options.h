/* The command line of spoor trace, which is strace's. */
#pragma once

#include "capture/capture.h"
#include "capture/command.h"
#include "output/call_counts.h"
#include "output/call_filter.h"
#include "output/strace_text.h"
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

struct trace_options {
	struct command_options command;
	pid_t *pids;
	size_t pid_count;

	struct catalog_options catalog;
	struct capture_options capture;
	struct call_filter_options filter;
	struct strace_text_options text;
	struct count_options counts;

	const char *output;
	bool output_separately;
	bool json;
	bool comms;
	bool quiet_given;
	bool events_named;
	enum summary summary;
	enum colour_choice colour;
	enum interruptible interruptible;
	bool done; /* help or the version was printed */
};

bool trace_options_parse(struct trace_options *options, int argc, char **argv, struct error *error);
void trace_options_free(struct trace_options *options);
