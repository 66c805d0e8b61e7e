/* Chooses the settings, sizes the maps, and loads the kernel programs that a run needs. */
#pragma once

#include "capture/bpf/kernel.h"

bool load_programs(struct kernel *kernel, struct error *error);
