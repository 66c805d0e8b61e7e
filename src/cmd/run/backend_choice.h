/* Chooses between BPF and ptrace, and refuses what the choice cannot give. */
#pragma once

#include "cmd/options/trace_options.h"

/* Before any source is made. */
bool choose_backend(struct trace_options *options, struct error *error);
