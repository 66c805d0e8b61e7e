/* The values of strace's -e QUALIFIER=VALUE, and of its other options that take lists. */
#pragma once

#include "cmd/options/trace_options.h"

/* Takes what follows -e. Without a qualifier it names calls to trace. */
bool apply_expression(struct trace_options *options, const char *expression, struct error *error);

bool apply_qualifier(struct trace_options *options, const char *qualifier, const char *value,
		     struct error *error);

bool apply_summary_columns(struct count_options *counts, const char *list, struct error *error);
bool apply_absolute_timestamps(struct strace_text_options *text, const char *list,
			       struct error *error);

/* s, ms, us or ns. */
bool parse_precision(const char *name, unsigned int *decimals, struct error *error);
