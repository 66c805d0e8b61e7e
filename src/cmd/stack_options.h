/* The options that ask for backtraces. */
#pragma once

#include "cmd/option_parser.h"

struct stack_options {
	bool wanted;
	bool hidden; /* a recording's are not to be shown */
};

/* `letters` is "k" for spoor trace, "g" for spoor record, and "" where both are taken. */
struct grammar stack_grammar(struct stack_options *options, const char *letters);
