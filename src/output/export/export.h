/* Traces for other viewers. docs/export.md describes the formats. Each keeps its pointers. */
#pragma once

#include "event/event.h"
#include "event/trace_info.h"
#include "output/stream.h"

struct sink *chrome_new(const struct trace_info *info, struct stream *stream);

/* `weight` is "count", "time" or the name of a field. */
struct sink *folded_new(const struct trace_info *info, const char *weight, struct stream *stream);

struct sink *page_new(const struct trace_info *info, struct stream *stream);
