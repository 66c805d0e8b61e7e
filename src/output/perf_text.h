/* Events as perf script prints them. */
#pragma once

#include "event/event.h"
#include "event/trace_info.h"
#include "output/stream.h"

struct sink *perf_text_new(const struct trace_info *info, struct stream *stream);
