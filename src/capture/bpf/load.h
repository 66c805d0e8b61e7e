/* Sizes the maps, and loads the kernel programs that a run needs. */
#pragma once

#include "capture/bpf/kernel.h"

/* Sets the kernel's skeleton and hooks, and completes the settings. */
bool load_programs(struct kernel *kernel, struct settings *settings,
		   const struct capture_options *options, struct error *error);
