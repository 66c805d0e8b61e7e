/* Chooses between BPF and ptrace, and refuses what the choice cannot give. */
#pragma once

#include "cmd/options/trace_options.h"

#define FALLBACK_PHRASE "so this uses ptrace"

/* Before any source is made. */
bool choose_backend(struct trace_options *options, struct error *error);

/* Adds what a recording has by default, as far as the back end can get it. */
void add_default_events(struct trace_options *options);

/* For when BPF has been chosen, and does not load. It leaves `error` if BPF was asked for. */
bool fall_back_to_ptrace(struct trace_options *options, struct obstacle obstacle,
			 struct error *error);
