/* The sources of switches and wake-ups, and of page faults. */
#pragma once

#include "capture/source.h"

struct source *scheduling_source_new(void);
struct source *fault_source_new(void);
