#include "probe/usdt/argument.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "probe/syntax/spec_words.h"

static void add_all(struct usdt_arguments *arguments, size_t available)
{
	for (size_t i = 0; i < available; i++) {
		struct usdt_argument argument = { .path.index = i };

		snprintf(argument.name, sizeof(argument.name), "arg%zu", i + 1);
		APPEND(arguments->items, arguments->count, argument);
	}
}

static bool parse_expression(struct usdt_path *path, char **at, size_t depth)
{
	*at += strspn(*at, " ");
	if (**at == '+' || **at == '-') {
		u64 offset = strtoll(*at, at, 0);

		if (depth == USDT_DEREFERENCE_LIMIT || *(*at)++ != '(' ||
		    !parse_expression(path, at, depth + 1) || *(*at)++ != ')')
			return false;
		path->offsets[path->offset_count++] = offset;
		return true;
	}
	*at += **at == '$';
	if (strncmp(*at, "arg", strlen("arg")) != 0 ||
	    !isdigit((unsigned char)(*at)[strlen("arg")]))
		return false;
	path->index = strtoul(*at + strlen("arg"), at, 10) - 1;
	*at += strspn(*at, " ");
	return true;
}

static bool parse_path(struct usdt_path *path, const struct spec *spec, struct spec_word word,
		       size_t available, struct error *error)
{
	char *at = word.text;

	if (!parse_expression(path, &at, 0) || *at)
		return SPEC_FAIL(error, spec, word,
				 "write arg1, arg2:string, or +8(arg1):u32, at most 8 deep",
				 "'%s' is not an argument of a USDT probe", word.text);
	if (path->index == SIZE_MAX)
		return SPEC_FAIL(error, spec, word, "did you mean 'arg1'?",
				 "arguments are counted from 1");
	return path->index < available ||
	       SPEC_FAIL(error, spec, word, "'spoor list sdt' shows them",
			 "there is no arg%zu: the probe has %zu argument%s", path->index + 1,
			 available, available == 1 ? "" : "s");
}

static bool parse_length(struct usdt_argument *argument, const struct spec *spec, size_t available,
			 struct error *error)
{
	struct spec_word word = argument->cast.length;

	word = word_verbatim(spec->text, word.column, word.column + word.length);

	SCOPED_MEMORY char *text = word.text;
	char *digits = text + (*text == '\\'), *end;
	s64 number = strtoll(digits, &end, 0);

	argument->has_fixed_length = end > digits && !*end;
	argument->fixed_length = number > 0 ? number : 0;
	return argument->has_fixed_length ||
	       parse_path(&argument->length, spec, word, available, error);
}

static bool add_given(struct usdt_arguments *arguments, const struct spec *spec,
		      const struct spec_argument *given, size_t available, struct error *error)
{
	struct usdt_argument argument = { .given = given, .has_cast = given->type.text };

	if (!parse_path(&argument.path, spec, given->expression, available, error) ||
	    (argument.has_cast && !cast_parse(&argument.cast, spec, &given->type, error)) ||
	    (argument.cast.is_buffer && !parse_length(&argument, spec, available, error)))
		return false;
	if (given->name.text)
		snprintf(argument.name, sizeof(argument.name), "%s", given->name.text);
	else
		snprintf(argument.name, sizeof(argument.name), "arg%zu", argument.path.index + 1);
	for (size_t i = 0; i < arguments->count; i++) {
		if (!strcmp(arguments->items[i].name, argument.name))
			return SPEC_FAIL(error, spec,
					 *(given->name.text ? &given->name : &given->expression),
					 "give one another name, as in NAME=arg1",
					 "two values are called '%s'", argument.name);
	}
	APPEND(arguments->items, arguments->count, argument);
	return true;
}

bool usdt_arguments_of(struct usdt_arguments *arguments, const struct spec *spec, size_t available,
		       struct error *error)
{
	*arguments = (struct usdt_arguments){ 0 };
	if (!spec->argument_count)
		add_all(arguments, available);
	for (size_t i = 0; i < spec->argument_count; i++) {
		const char *text = spec->arguments[i].expression.text;

		if (!strcmp(text, "$params") || !strcmp(text, "$vars"))
			add_all(arguments, available);
		else if (!add_given(arguments, spec, &spec->arguments[i], available, error))
			return false;
	}
	return true;
}
