#include "probe/syntax/spec_words.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"

#define VALUE_LIMIT 256

#define OPERATOR "operator"

bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

size_t skip_spaces(const char *text, size_t at)
{
	while (isspace((unsigned char)text[at]))
		at++;
	return at;
}

size_t skip_name(const char *text, size_t at)
{
	while (is_name_character(text[at]))
		at++;
	return at;
}

bool take_token(const char **next, const char *text)
{
	*next += skip_spaces(*next, 0);
	if (strncmp(*next, text, strlen(text)) != 0)
		return false;
	*next += strlen(text);
	return true;
}

bool parse_numbered(const char *word, const char *prefix, uint64_t limit, uint64_t *number)
{
	return !strncmp(word, prefix, strlen(prefix)) &&
	       parse_unsigned(word + strlen(prefix), limit, number);
}

static size_t skip_operator(const char *text, size_t at)
{
	size_t next = skip_spaces(text, at), end = skip_name(text, next);

	if ((end - next == 3 && !strncmp(text + next, "new", 3)) ||
	    (end - next == 6 && !strncmp(text + next, "delete", 6)))
		return end;
	end = at + strspn(text + at, "+-*/%^&|~!=<>,");

	/* The last sign may begin "%return" or "+4". */
	if (end > at + 1 && is_name_character(text[end]))
		end--;
	return end;
}

/* Stays at the opening bracket if nothing closes it. */
static size_t find_closing(const char *text, size_t at, char closing)
{
	size_t depth = 0;

	for (size_t i = at; text[i]; i++) {
		depth += text[i] == text[at];
		if (text[i] == closing && !(closing == '>' && text[i - 1] == '-') && !--depth)
			return i;
	}
	return at;
}

size_t skip_unit(const char *text, size_t at)
{
	static const char opening[] = "([<{", closing[] = ")]>}";
	const char *here = text + at, *found;

	if ((*here == '\\' && here[1] && here[1] != '"') || !strncmp(here, "::", 2))
		return at + 2;
	if ((*here == '"' || *here == '\'') && (found = strchr(here + 1, *here)))
		return found + 1 - text;
	if (*here && (found = strchr(opening, *here)))
		return find_closing(text, at, closing[found - opening]) + 1;

	size_t end = skip_name(text, at);

	if (end - at == strlen(OPERATOR) && !strncmp(here, OPERATOR, end - at))
		return skip_operator(text, end);
	return end > at ? end : at + 1;
}

size_t find_stop(const char *text, size_t at, const char *stops)
{
	while (text[at] && (!strchr(stops, text[at]) || !strncmp(text + at, "::", 2)))
		at = skip_unit(text, at);
	return at;
}

struct spec_word word_verbatim(const char *text, size_t start, size_t end)
{
	while (start < end && isspace((unsigned char)text[start]))
		start++;
	while (end > start && isspace((unsigned char)text[end - 1]))
		end--;
	if (start >= end)
		return (struct spec_word){ NULL, start };
	return (struct spec_word){ format_string("%.*s", (int)(end - start), text + start), start,
				   end - start };
}

struct spec_word word_unquoted(const char *text, size_t start, size_t end)
{
	struct spec_word word = word_verbatim(text, start, end);
	char *out = word.text, quote = '\0';

	if (!out)
		return word;
	for (const char *in = word.text; *in; in++) {
		if (*in == quote)
			quote = '\0';
		else if (!quote && (*in == '"' || *in == '\'') && strchr(in + 1, *in))
			quote = *in;
		else if (!quote && *in == '\\' && in[1])
			*out++ = *++in;
		else
			*out++ = *in;
	}
	*out = '\0';
	return word;
}

/* Spaces part two arguments, unless they are beside a sign that joins. */
static size_t argument_end(const char *text, size_t at)
{
	for (;;) {
		size_t end = find_stop(text, at, " \t\r\n"), next = skip_spaces(text, end);

		if (!text[next] ||
		    (!strchr("=:.>*&", text[end - 1]) && !strchr("=:.[", text[next]) &&
		     strncmp(text + next, "->", 2) != 0))
			return end;
		at = next;
	}
}

static bool parse_argument(struct spec *spec, size_t start, size_t end, struct error *error)
{
	const char *text = spec->text;
	size_t equals = skip_spaces(text, skip_name(text, start));
	bool named = equals < end && text[equals] == '=';
	size_t value = named ? equals + 1 : start, colon = find_stop(text, value, ":");
	bool typed = colon < end;
	struct spec_argument argument = {
		word_verbatim(text, start, named ? equals : start),
		word_verbatim(text, value, typed ? colon : end),
		word_verbatim(text, typed ? colon + 1 : end, end),
	};

	APPEND(spec->arguments, spec->argument_count, argument);
	if (spec->argument_count > VALUE_LIMIT)
		return SPEC_FAIL(error, spec, argument.expression,
				 "spread them over several probes",
				 "a probe takes at most %d values", VALUE_LIMIT);
	if (named && !argument.name.text)
		return SPEC_FAIL(error, spec, argument.name, "as in id=req->id",
				 "a name is missing before '='");
	if (!argument.expression.text)
		return SPEC_FAIL(error, spec, argument.expression, "as in id=req->id",
				 "a value is missing");
	if (typed && !argument.type.text)
		return SPEC_FAIL(error, spec, argument.type, "such as u32, x64 or string",
				 "a type is missing after ':'");
	return true;
}

bool parse_arguments(struct spec *spec, size_t at, struct error *error)
{
	for (size_t end; spec->text[at = skip_spaces(spec->text, at)]; at = end) {
		end = argument_end(spec->text, at);
		if (!parse_argument(spec, at, end, error))
			return false;
	}
	return true;
}
