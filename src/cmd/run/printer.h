/* The sink that prints events in the format that the options ask for. */
#pragma once

#include "cmd/options/trace_options.h"
#include "event/trace_info.h"

/* Keeps the pointers. */
struct sink *printer_new(struct trace_options *options, const struct trace_info *info,
			 struct stream *stream, bool to_terminal);
