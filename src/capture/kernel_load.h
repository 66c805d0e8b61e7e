/* Sizes the maps, and loads the kernel programs that a run needs. */
#pragma once

#include "capture/capture.h"

/* Completes the settings too. */
struct trace_bpf *load_programs(struct settings *settings, const struct capture_options *options,
				struct error *error);
