#include "cmd/options/option_parser.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "base/parse.h"

/* In the merged table, a long option's value has its grammar above these bits. */
#define OPTION_BITS 16

/* The long options that every subcommand has, beside --help. */
enum {
	OPTION_LIST = FIRST_LONG_OPTION,
	OPTION_CHECK,
};

struct merged {
	const struct grammar *grammars;
	size_t count;
	struct option *long_options;
	size_t long_count;
	struct buffer letters;
	bool only_checks;
};

bool take_number(struct parser *parser, const char *text, uint64_t least, uint64_t most,
		 uint64_t *number)
{
	return (parse_unsigned(text, most, number) && *number >= least) ||
	       FAIL(parser->error, "bad value '%s' for %s; give a number from %lu to %lu", text,
		    parser->name, least, most);
}

bool take_u32(struct parser *parser, const char *text, uint64_t least, u32 *field)
{
	uint64_t number = 0;
	bool ok = take_number(parser, text, least, INT_MAX / 2, &number);

	*field = number;
	return ok;
}

bool take_size(struct parser *parser, const char *text, uint64_t least, uint64_t most, u32 *field)
{
	uint64_t size;

	if (!parse_size(text, &size) || size < least || size > most)
		return FAIL(parser->error, "bad value '%s' for %s; give a size from %lluk to %lluM",
			    text, parser->name, least / KB, most / MB);
	*field = size;
	return true;
}

bool take_duration(struct parser *parser, const char *text, uint64_t unit, u64 *field)
{
	uint64_t duration;

	if (!parse_duration(text, unit, &duration))
		return FAIL(parser->error,
			    "bad value '%s' for %s; give a time such as 2.5, 300us or 1s", text,
			    parser->name);
	*field = duration;
	return true;
}

int take_choice(struct parser *parser, const char *text, const char *choices)
{
	const char *next = choices;

	for (int index = 0; *next; index++) {
		size_t size = strcspn(next, "|");

		if (strlen(text) == size && !strncasecmp(text, next, size))
			return index;
		next += size + (next[size] == '|');
	}
	error_set(parser->error, "bad value '%s' for %s; use one of %s", text, parser->name,
		  choices);
	return -1;
}

static bool is_offered(const struct merged *merged, const struct grammar *grammar, const char *name)
{
	char word[64];

	for (size_t i = 0; i < merged->long_count; i++) {
		if (!strcmp(merged->long_options[i].name, name))
			return false;
	}
	snprintf(word, sizeof(word), " %s ", name);
	return !grammar->only || strstr(grammar->only, word);
}

static void merge_long_options(struct merged *merged)
{
	APPEND(merged->long_options, merged->long_count, ((struct option){ "help", .val = 'h' }));
	for (size_t i = 0; i < merged->count; i++) {
		const struct grammar *grammar = &merged->grammars[i];

		for (const struct option *next = grammar->long_options; next && next->name;
		     next++) {
			struct option option = *next;

			option.val |= (int)(i + 1) << OPTION_BITS;
			if (is_offered(merged, grammar, option.name))
				APPEND(merged->long_options, merged->long_count, option);
		}
	}
	APPEND(merged->long_options, merged->long_count,
	       ((struct option){ "list-options", .val = OPTION_LIST }));
	APPEND(merged->long_options, merged->long_count,
	       ((struct option){ "check-options", .val = OPTION_CHECK }));
	APPEND(merged->long_options, merged->long_count, (struct option){ 0 });
}

/* Digits after a '#' letter are its value, but the f of -af is an option. */
static const char *letters_for(struct merged *merged, bool in_order, const char *word)
{
	struct buffer *letters = &merged->letters;

	letters->size = 0;
	buffer_add_text(letters, in_order ? "+:h" : ":h");
	for (size_t i = 0; i < merged->count; i++) {
		for (const char *next = merged->grammars[i].letters; *next; next++) {
			const char *used = *next == '#' ? strchr(word, next[-1]) : NULL;

			if (*next != '#')
				buffer_add_char(letters, *next);
			else if (!used || !isalpha((unsigned char)used[1]))
				buffer_add_text(letters, "::");
		}
	}
	return buffer_text(letters);
}

static bool refuse_word(struct parser *parser, const struct merged *merged, int problem)
{
	const char *word = parser->argv[optind - 1], *command = parser->command;

	if (problem == ':')
		return FAIL(parser->error, "%s needs a value; see '%s --help'", word, command);
	if (optopt && strncmp(word, "--", 2) != 0)
		return FAIL(parser->error, "unknown option '-%c'; see '%s --help'", optopt,
			    command);
	if (optopt)
		return FAIL(parser->error, "'%s' takes no value; see '%s --help'", word, command);

	char *typed = format_string("%.*s", (int)strcspn(word + 2, "="), word + 2);
	struct nearest nearest = { typed };

	for (const struct option *option = merged->long_options; option->name; option++)
		nearest_consider(&nearest, option->name);
	error_set(parser->error, "unknown option '--%s'; did you mean '--%s'?", typed,
		  nearest.name);
	free(typed);
	return false;
}

static bool take_letter(struct parser *parser, const struct grammar *grammar, int letter)
{
	char *value = optarg, *next = parser->argv[optind];
	const char *last = parser->argv[optind - 1];
	uint64_t number;

	while (!strchr(grammar->letters, letter))
		grammar++;
	if (strchr(grammar->letters, letter)[1] == '#' && !value && next && *last &&
	    last[strlen(last) - 1] == letter && parse_unsigned(next, INT_MAX, &number))
		value = parser->argv[optind++];
	snprintf(parser->name, sizeof(parser->name), "-%c", letter);
	return grammar->take(parser, grammar->context, letter, value);
}

static void list_options(const struct merged *merged, const char *letters)
{
	for (const char *letter = letters; *letter; letter++) {
		if (isalpha((unsigned char)*letter))
			printf("-%c\n", *letter);
	}
	for (const struct option *option = merged->long_options; option->name; option++)
		printf("--%s\n", option->name);
}

static bool take_all(struct parser *parser, struct merged *merged, int argc)
{
	for (;;) {
		const char *letters =
			letters_for(merged, parser->in_order, parser->argv[optind ?: 1] ?: "");
		int index = -1;
		int option = getopt_long(argc, parser->argv, letters, merged->long_options, &index);

		if (option == -1 || parser->done)
			return true;
		if (option == '?' || option == ':')
			return refuse_word(parser, merged, option);
		if (option == 'h') {
			fputs(parser->help, stdout);
			return parser->done = true;
		}
		if (option == OPTION_LIST) {
			list_options(merged, letters);
			return parser->done = true;
		}
		if (option == OPTION_CHECK) {
			merged->only_checks = true;
			continue;
		}
		if (index < 0) {
			if (!take_letter(parser, merged->grammars, option))
				return false;
			continue;
		}

		const struct grammar *grammar = &merged->grammars[(option >> OPTION_BITS) - 1];

		snprintf(parser->name, sizeof(parser->name), "--%s",
			 merged->long_options[index].name);
		if (!grammar->take(parser, grammar->context, option & ((1 << OPTION_BITS) - 1),
				   optarg))
			return false;
	}
}

bool parse_options(struct parser *parser, const struct grammar *grammars, size_t count, int argc,
		   char **argv)
{
	struct merged merged = { grammars, count };

	merge_long_options(&merged);
	parser->argv = argv;
	optind = 0;

	bool ok = take_all(parser, &merged, argc);

	parser->done |= merged.only_checks;
	parser->operands = ok && optind < argc ? argv + optind : NULL;
	free(merged.long_options);
	buffer_free(&merged.letters);
	return ok;
}

bool refuse_operands(const struct parser *parser)
{
	return !parser->operands ||
	       FAIL(parser->error,
		    "unexpected '%s'; a recording is named with -i (see '%s --help')",
		    *parser->operands, parser->command);
}
