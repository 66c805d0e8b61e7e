/* The options that ask for backtraces. */
#pragma once

#include "abi/integers.h"
#include "cmd/options/option_parser.h"

struct stack_options {
	bool wanted;
	bool hidden;	   /* a recording's are not to be shown */
	bool names_places; /* some events have a PIECE_PLACE */
	bool frame_pointers;
	bool inlined;
	bool lines;
	u32 copy_limit;	 /* or 0 */
	u32 frame_limit; /* or 0 */
};

/* `letters` is "k" for spoor trace, "g" for spoor record, and "" where both are taken. */
struct grammar stack_grammar(struct stack_options *options, const char *letters);
