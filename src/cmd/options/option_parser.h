/* Parses a command line by several grammars at once, so that subcommands can share options. */
#pragma once

#include <getopt.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/integers.h"
#include "base/error.h"

#define KB 1024ULL
#define MB (1024 * KB)

/* The values of long options that have no letter start here, in each grammar. */
#define FIRST_LONG_OPTION 256

struct parser {
	const char *command; /* as in "spoor report" */
	const char *help;
	struct error *error;
	bool in_order; /* options end at the first operand */

	char **argv;
	char name[48]; /* of the current option, with its dashes */
	unsigned int repeats[UCHAR_MAX + 1];
	bool done;	 /* nothing is left to do, as after --help */
	char **operands; /* ends with NULL; NULL if there are none */
};

struct grammar {
	const char
		*letters; /* as for getopt(); after a letter, '#' takes a number if one follows */
	const struct option *long_options;
	const char *only; /* if set, the long options that count, each between spaces */
	bool (*take)(struct parser *parser, void *context, int option, char *value);
	void *context;
};

/*
 * Of two grammars that have an option, the first takes it. Built in are -h, --help, --list-options
 * (for completion) and --check-options (parse, and do nothing).
 */
bool parse_options(struct parser *parser, const struct grammar *grammars, size_t count, int argc,
		   char **argv);

/* Fails if there are operands, which a reader of recordings does not take. */
bool refuse_operands(const struct parser *parser);

/* These name the current option in their errors. */
bool take_number(struct parser *parser, const char *text, uint64_t least, uint64_t most,
		 uint64_t *number);
bool take_u32(struct parser *parser, const char *text, uint64_t least, u32 *field);
bool take_size(struct parser *parser, const char *text, uint64_t least, uint64_t most, u32 *field);
bool take_duration(struct parser *parser, const char *text, uint64_t unit, u64 *field);

/* `choices` has words between bars. Returns the index of the text among them, or -1. */
int take_choice(struct parser *parser, const char *text, const char *choices);

#define TAKE_CHOICE(parser, text, choices, field)                \
	({                                                       \
		int choice = take_choice(parser, text, choices); \
		(field) = choice;                                \
		choice >= 0;                                     \
	})
