/*
 * Each of these appends to `options->capture.sources` if the options ask for it, and may change
 * the other options. They run in this order, before the command is forked and the calls are
 * planned.
 */
#pragma once

#include "cmd/options/trace_options.h"

bool add_point_sources(struct trace_options *options, struct error *error);
bool add_mark_source(struct trace_options *options, struct error *error);
bool add_stack_source(struct trace_options *options, struct error *error);
