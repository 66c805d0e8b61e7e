/*
 * The options of all subcommands. The parser, --help and completion are made from this table, so a
 * new option is a row of it and a member of struct run_plan.
 */
#pragma once

#include "cmd/options/handlers.h"

/* In a row's `subcommands`: these take the option, but their help leaves it out. */
#define UNLISTED(subcommands) ((subcommands) << 16)

/* A row without a handler is only for the help; one without spellings too is a heading there. */
struct option_row {
	unsigned int subcommands;

	/*
	 * -x, --name, or name= for -e name=VALUE, which every subcommand with -e takes. The help
	 * shows those before the first bar. Of two rows with one letter, the one with an argument
	 * counts if a number follows.
	 */
	const char *spellings;

	/* NULL for none. "[NAME]" is optional; so is "[=NAME]", which a letter does not take. */
	const char *argument;

	struct handler handler;

	/* NULL to be left out. After "; ", it goes on the line before if there is room. */
	const char *help;

	/* The value if none is given; then those of a letter's second and third use. */
	const char *implied[3];
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;
