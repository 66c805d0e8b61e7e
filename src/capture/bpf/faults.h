/* The source of page faults. */
#pragma once

#include "capture/source.h"

struct source *fault_source_new(void);

/* Returns NULL if faults can be watched, and else what to do about it. */
const char *fault_source_obstacle(void);
