/* The source of switches and wake-ups. */
#pragma once

#include "capture/source.h"

struct source *scheduling_source_new(void);

/* For events that can come as fast as calls. */
void enlarge_task_rings(struct settings *settings);
