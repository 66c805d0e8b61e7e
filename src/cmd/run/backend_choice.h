/* Chooses between BPF and ptrace, and refuses what the choice cannot give. */
#pragma once

#include "cmd/options/run_plan.h"

#define FALLBACK_PHRASE "so this uses ptrace"

/* Settles `capture->backend`, before any source is made. */
bool choose_backend(const struct run_plan *plan, struct capture_options *capture,
		    struct error *error);

/* For when BPF has been chosen, and does not load. It leaves `error` if BPF was asked for. */
bool fall_back_to_ptrace(const struct run_plan *plan, struct capture_options *capture,
			 struct obstacle obstacle, struct error *error);

/* Whether --seccomp-bpf was given, and goes with the other options. If it does not, says so. */
bool keeps_seccomp_filter(const struct run_plan *plan, const struct capture_options *capture);
