/* The source of page faults. */
#pragma once

#include "capture/source.h"

struct source *fault_source_new(void);
