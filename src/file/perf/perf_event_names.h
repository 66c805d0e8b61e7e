/* What perf calls an event whose name is not in the file. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

void add_perf_event_name(struct buffer *name, const struct perf_event_attr *attributes);
