/* Makes the sources that a plan asks for. */
#pragma once

#include "cmd/options/run_plan.h"

/* The run's own copies of the parts of the plan that the back end and the sources change. */
struct capture_setup {
	struct capture_options capture;
	struct command_options command;
	struct event_options events; /* with saved probes spelt out, and defaults added */
	struct arena arena;
};

/* Before the command is forked and the calls are planned. */
bool add_sources(struct capture_setup *setup, const struct run_plan *plan, struct error *error);

/* Scheduling and faults. They come last, to be dropped if the run falls back to ptrace. */
void add_bpf_sources(struct capture_setup *setup, const struct run_plan *plan);

/* Frees all but the first `kept`. */
void drop_sources(struct capture_setup *setup, size_t kept);

void capture_setup_free(struct capture_setup *setup);
