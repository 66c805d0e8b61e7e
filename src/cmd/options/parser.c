#include "cmd/options/parser.h"

#include <ctype.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/program_name.h"
#include "base/text.h"
#include "cmd/options/table.h"
#include "cmd/options/values.h"

struct spelling {
	const char *text;
	const struct option_row *row;
};

struct parser {
	struct run_plan *plan;
	char **words; /* those that are left */
	struct error *error;
	struct spelling *spellings; /* the subcommand's, then one without a row */
	u8 repeats[UCHAR_MAX + 1];  /* of each letter */
	size_t latest_points;
};

static struct spelling *spellings_of(struct run_plan *plan)
{
	struct spelling *all = NULL;
	size_t count = 0;

	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++) {
		bool is_offered =
			row->subcommands & (plan->subcommand | UNLISTED(plan->subcommand));

		if (!row->handler.take)
			continue;
		for (char **text = split_list(plan, row->spellings, "|, "); *text; text++) {
			/* -tt is only -t twice. */
			bool is_repeat = **text == '-' && (*text)[1] != '-' && (*text)[2];

			if (**text && !is_repeat && (is_offered || **text != '-'))
				ARENA_APPEND(&plan->arena, all, count,
					     (struct spelling){ *text, row });
		}
	}
	ARENA_APPEND(&plan->arena, all, count, (struct spelling){ 0 });
	return all;
}

static bool needs_value(const struct option_row *row)
{
	return row->argument && (*row->argument != '[' || strchr(row->argument, ']')[1]);
}

static bool letter_takes_value(const struct option_row *row)
{
	return row->argument && !starts_with(row->argument, "[=");
}

static bool is_answered(const struct run_plan *plan)
{
	return plan->shows_help || plan->shows_version || plan->lists_options;
}

static bool call_handler(struct parser *parser, const struct spelling *spelling, const char *value)
{
	struct run_plan *plan = parser->plan;
	const struct handler *handler = &spelling->row->handler;
	const char *name = spelling->text;

	ARENA_APPEND(&plan->arena, plan->given, plan->given_count, name);
	if (*name != '-')
		name = arena_format(&plan->arena, "-e %s", name);
	return handler->take(&(struct given_option){ plan, handler, name, value,
						     &parser->latest_points, parser->error });
}

/* The first `size` bytes of the text are the qualifier, and an equals sign follows. */
static bool take_qualifier(struct parser *parser, const char *text, int size)
{
	struct arena *arena = &parser->plan->arena;
	struct nearest nearest = { arena_format(arena, "%.*s=", size, text) };

	for (const struct spelling *next = parser->spellings; next->row; next++) {
		if (!strcmp(next->text, nearest.typed))
			return call_handler(parser, next, text + size + 1);
		if (*next->text != '-')
			nearest_consider(&nearest, next->text);
	}
	return FAIL(parser->error, "invalid system call '%s'; did you mean the qualifier '%s'?",
		    text, nearest.name);
}

/* `value` is what the option's own word has, or NULL. */
static bool take_option(struct parser *parser, const struct spelling *spelling, const char *value)
{
	const struct option_row *row = spelling->row;

	if (!value && needs_value(row) && !(value = *parser->words++))
		return FAIL(parser->error,
			    spelling->text[1] == '-'
				    ? "option '%s' requires an argument; see '%s --help'"
				    : "option requires an argument -- '%s'; see '%s --help'",
			    spelling->text + (spelling->text[1] != '-'), parser->plan->name);
	if (value && row->handler.has_qualifiers) {
		int size = (int)strspn(value, "abcdefghijklmnopqrstuvwxyz-_");

		if (value[size] == '=')
			return take_qualifier(parser, value, size);
	}
	return call_handler(parser, spelling, value ?: row->implied[0]);
}

static const char *unknown_option_hint(const struct parser *parser)
{
	return parser->plan->script.file ? " (the script's own options go after --)" : "";
}

/* Any start of a name will do, unless it is also that of another option. */
static bool take_long_option(struct parser *parser, const char *word)
{
	int size = (int)strcspn(word, "=");
	struct nearest nearest = { arena_format(&parser->plan->arena, "%.*s", size, word) };
	const struct spelling *found = NULL, *other = NULL;

	for (const struct spelling *next = parser->spellings; next->row; next++) {
		if (!strcmp(next->text, nearest.typed)) {
			found = next;
			other = NULL;
			break;
		}
		if (!strncmp(next->text, word, size)) {
			found = found ?: next;
			other = other ?: next->row == found->row ? NULL : next;
		}
		if (starts_with(next->text, "--"))
			nearest_consider(&nearest, next->text);
	}
	if (!found)
		return FAIL(parser->error, "unrecognized option '%s'; did you mean '%s'?%s",
			    nearest.typed, nearest.name, unknown_option_hint(parser));
	if (other)
		return FAIL(parser->error, "option '%s' is ambiguous; did you mean '%s' or '%s'?%s",
			    nearest.typed, found->text, other->text, unknown_option_hint(parser));
	if (word[size] && !found->row->argument)
		return FAIL(parser->error, "option '%s' doesn't allow an argument; see '%s --help'",
			    found->text, parser->plan->name);
	return take_option(parser, found, word[size] ? word + size + 1 : NULL);
}

/*
 * Where a letter has two rows, the 40 of -a40 or -a 40 is its value, but the f of -af is not. Under
 * strace's name, -a always has a value and -F never, so that a slip cannot trace the whole machine.
 */
static bool has_value(const struct parser *parser, const char *letter)
{
	if (runs_as_strace())
		return *letter == 'a';
	if (letter[1])
		return !isalpha((u8)letter[1]);

	const char *next = after_spaces(*parser->words ?: "");

	next += *next == '+' || *next == '-';
	return *next && !next[strspn(next, "0123456789")];
}

static const struct spelling *find_letter(const struct parser *parser, const char *letter)
{
	const struct spelling *found = NULL;

	for (const struct spelling *next = parser->spellings; next->row; next++) {
		if (!strcmp(next->text, (char[]){ '-', *letter, '\0' }) &&
		    (!found || needs_value(next->row) == has_value(parser, letter)))
			found = next;
	}
	return found;
}

static bool take_letters(struct parser *parser, const char *word)
{
	for (const char *letter = word + 1; *letter && !is_answered(parser->plan); letter++) {
		const struct spelling *found = find_letter(parser, letter);
		u8 *repeats = &parser->repeats[(unsigned char)*letter];

		if (!found)
			return FAIL(parser->error, "invalid option -- '%c'; see '%s --help'%s",
				    *letter, parser->plan->name, unknown_option_hint(parser));
		if (letter_takes_value(found->row))
			return take_option(parser, found, letter[1] ? letter + 1 : NULL);
		if (!take_option(parser, found, found->row->implied[*repeats]))
			return false;
		if (*repeats + 1U < ARRAY_SIZE(found->row->implied) &&
		    found->row->implied[*repeats + 1])
			++*repeats;
	}
	return true;
}

bool parse_options(struct run_plan *plan, char **words, struct error *error)
{
	struct parser parser = { plan, words, error, spellings_of(plan) };
	bool options_ended = false;

	while (*parser.words && !is_answered(plan)) {
		char *word = *parser.words++;

		if (options_ended || *word != '-' || !word[1]) {
			ARENA_APPEND(&plan->arena, plan->operands, plan->operand_count, word);
			options_ended |= plan->subcommand & (TRACE | RECORD);
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else if (!(word[1] == '-' ? take_long_option : take_letters)(&parser, word)) {
			return false;
		}
	}
	plan->operands =
		arena_extend(&plan->arena, plan->operands, plan->operand_count, sizeof(char *));
	return true;
}

void list_options(struct run_plan *plan)
{
	for (const struct spelling *next = spellings_of(plan); next->row; next++) {
		if (*next->text == '-')
			puts(next->text);
	}
}
