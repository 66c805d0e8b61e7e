#include "probe/usdt/argument.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void add_all(struct usdt_arguments *arguments, size_t available)
{
	for (size_t i = 0; i < available; i++) {
		struct usdt_argument argument = { .index = i };

		snprintf(argument.name, sizeof(argument.name), "arg%zu", i + 1);
		APPEND(arguments->items, arguments->count, argument);
	}
}

static bool parse_expression(struct usdt_argument *argument, char **at, size_t depth)
{
	*at += strspn(*at, " ");
	if (**at == '+' || **at == '-') {
		u64 offset = strtoll(*at, at, 0);

		if (depth == USDT_DEREFERENCE_LIMIT || *(*at)++ != '(' ||
		    !parse_expression(argument, at, depth + 1) || *(*at)++ != ')')
			return false;
		argument->offsets[argument->offset_count++] = offset;
		return true;
	}
	*at += **at == '$';
	if (strncmp(*at, "arg", strlen("arg")) != 0 ||
	    !isdigit((unsigned char)(*at)[strlen("arg")]))
		return false;
	argument->index = strtoul(*at + strlen("arg"), at, 10) - 1;
	*at += strspn(*at, " ");
	return true;
}

static bool add_given(struct usdt_arguments *arguments, const struct spec *spec,
		      const struct spec_argument *given, size_t available, struct error *error)
{
	struct usdt_argument argument = { .has_cast = given->type.text };
	char *at = given->expression.text;

	if (!parse_expression(&argument, &at, 0) || *at)
		return SPEC_FAIL(error, spec, given->expression,
				 "write arg1, arg2:string, or +8(arg1):u32, at most 8 deep",
				 "'%s' is not an argument of a USDT probe", given->expression.text);
	if (argument.index == SIZE_MAX)
		return SPEC_FAIL(error, spec, given->expression, "did you mean 'arg1'?",
				 "arguments are counted from 1");
	if (argument.index >= available)
		return SPEC_FAIL(error, spec, given->expression, "'spoor list sdt' shows them",
				 "there is no arg%zu: the probe has %zu argument%s",
				 argument.index + 1, available, available == 1 ? "" : "s");
	if (argument.has_cast && !cast_parse(&argument.cast, spec, &given->type, error))
		return false;
	if (given->name.text)
		snprintf(argument.name, sizeof(argument.name), "%s", given->name.text);
	else
		snprintf(argument.name, sizeof(argument.name), "arg%zu", argument.index + 1);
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
