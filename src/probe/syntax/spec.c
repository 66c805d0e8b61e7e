#include "probe/syntax/spec.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "probe/syntax/spec_words.h"

#define SPACES " \t\r\n"
#define RETURN "return"
#define LAST_LINE 100000000

static bool is_word(const char *text, size_t at, const char *word)
{
	return skip_name(text, at) - at == strlen(word) && !strncmp(text + at, word, strlen(word));
}

static bool is_file(const char *text, size_t start, size_t end)
{
	struct spec_word word = word_unquoted(text, start, end);
	struct stat status;
	bool found = word.text && !stat(word.text, &status) && !S_ISDIR(status.st_mode);

	free(word.text);
	return found;
}

/* A path may hold colons, so it is the longest one that exists, or else the shortest. */
static bool parse_binary(struct spec *spec, size_t *at, struct error *error)
{
	const char *text = spec->text;
	size_t start = skip_spaces(text, *at);
	size_t first = strchr("\"'", text[start]) && text[start] ? skip_unit(text, start) : start;
	size_t end = strchrnul(text + first, ':') - text;

	while (text[end] && text[end - 1] == '\\')
		end = strchrnul(text + end + 1, ':') - text;
	for (size_t i = end; text[i]; i++) {
		if (text[i] == ':' && i > end && is_file(text, start, i))
			end = i;
	}
	spec->binary = word_unquoted(text, start, end);
	if (!text[end] || !spec->binary.text)
		return SPEC_FAIL(error, spec, spec->binary,
				 spec->kind == SPEC_USDT ? "as in usdt:./app:provider:name"
							 : "as in uprobe:./app:main",
				 "a probe needs a binary, a colon, and a place in it");
	*at = end + 1;
	return true;
}

static size_t skip_label(const char *text, size_t at)
{
	at = skip_spaces(text, at);
	while (is_name_character(text[at]) || text[at] == '-')
		at++;
	return skip_spaces(text, at);
}

static void parse_module(struct spec *spec, size_t *at)
{
	const char *text = spec->text;
	const char *file_end = strstr(text + *at, ".ko:");
	size_t colon = file_end ? (size_t)(file_end - text) + strlen(".ko") : skip_label(text, *at);

	if (text[colon] != ':' || text[colon + 1] == ':' ||
	    isdigit((unsigned char)text[skip_spaces(text, colon + 1)]) ||
	    text[skip_label(text, colon + 1)] == '=')
		return;
	spec->binary = word_verbatim(text, *at, colon);
	*at = colon + 1;
}

static bool check_label(struct spec *spec, const struct spec_word *word, struct error *error)
{
	if (word->text && !word->text[skip_name(word->text, 0)] &&
	    !isdigit((unsigned char)*word->text))
		return true;
	return SPEC_FAIL(error, spec, *word, "use letters, digits and '_', and no digit first",
			 "'%s' cannot name an event", word->text ?: "");
}

static bool parse_event_name(struct spec *spec, size_t *at, struct error *error)
{
	const char *text = spec->text;
	size_t first = skip_label(text, *at);
	bool grouped = text[first] == ':';
	size_t start = grouped ? first + 1 : *at, equals = skip_label(text, start);

	if (text[equals] != '=' || is_word(text, skip_spaces(text, start), "operator"))
		return true;
	if (grouped)
		spec->group = word_verbatim(text, *at, first);
	spec->name = word_verbatim(text, start, equals);
	*at = equals + 1;
	return (!grouped || check_label(spec, &spec->group, error)) &&
	       check_label(spec, &spec->name, error);
}

/* Takes in the further words of "my file.c:12". No argument ends in an extension and a line. */
static size_t file_name_end(const char *text, size_t at, size_t end)
{
	size_t stop = find_stop(text, at, ":;=@%$"), extension = stop;

	while (extension > end && is_name_character(text[extension - 1]))
		extension--;
	if (extension <= end || text[extension - 1] != '.')
		return end;
	return text[stop] == ';' || (text[stop] == ':' && isdigit((unsigned char)text[stop + 1]))
		       ? stop
		       : end;
}

/*
 * A plus starts an offset only in "+12" at the end of a place; "c++/a.cc" is a name. Go writes a
 * full stop in a package's name as in "yaml%2ev3.Marshal".
 */
static size_t name_end(const char *text, size_t at)
{
	size_t end = find_stop(text, at, SPACES "@:;%+");

	while (text[end] == '+' || !strncmp(text + end, "%2e", 3)) {
		size_t after = skip_name(text, end + 1);

		if (text[end] == '+' && (!strchr("+-./", text[after]) || !text[after]))
			break;
		end = find_stop(text, after + (text[after] == '+'), SPACES "@:;%+");
	}
	if (end > at && text[end - 1] == ')' && is_word(text, skip_spaces(text, end), "const"))
		return skip_name(text, skip_spaces(text, end));
	return file_name_end(text, at, end);
}

static bool parse_number(struct spec *spec, size_t *at, int base, uint64_t *number)
{
	size_t start = skip_spaces(spec->text, *at);
	char *end;

	*at = find_stop(spec->text, start, SPACES "%@;:+");
	free(spec->number.text);
	spec->number = word_verbatim(spec->text, start, *at);
	if (!spec->number.text || !isdigit((unsigned char)*spec->number.text))
		return false;
	errno = 0;
	*number = strtoull(spec->number.text, &end, base);
	return !*end && !errno;
}

/* After a space, "+8(%sp)", "%di" and "@global" are arguments. */
static size_t find_suffix(const char *text, size_t at)
{
	size_t next = skip_spaces(text, at);

	if (next == at || text[next] == ':' || text[next] == ';')
		return next;
	if (text[next] == '%' && is_word(text, skip_spaces(text, next + 1), RETURN))
		return next;
	if (text[next] == '@' && isspace((unsigned char)text[next + 1]))
		return next;
	if (text[next] == '+' && text[skip_name(text, skip_spaces(text, next + 1))] != '(')
		return next;
	return at;
}

static bool parse_suffix(struct spec *spec, size_t *at, struct error *error)
{
	const char *text = spec->text;
	size_t sign = (*at)++, start = skip_spaces(text, *at);
	uint64_t line;

	if (text[sign] == '@' && !spec->file.text) {
		spec->is_default_version = text[*at] == '@';
		start += spec->is_default_version;
		spec->file = word_unquoted(text, start, *at = name_end(text, start));
		return spec->file.text ||
		       SPEC_FAIL(error, spec, spec->file, NULL,
				 spec->is_default_version
					 ? "a version is missing after '@@'"
					 : "a source file or a version is missing after '@'");
	}
	if (text[sign] == '@' || spec->has_line || spec->has_offset || spec->pattern.text)
		return text_fail(error, text, sign, 1, NULL,
				 "a place takes only one of :LINE, +OFFSET, ;PATTERN and %%return");
	if (text[sign] == '%') {
		*at = skip_name(text, start);
		spec->is_return = true;
		return is_word(text, start, RETURN) ||
		       text_fail(error, text, sign, *at - sign, "did you mean '%return'?",
				 "unknown suffix '%.*s'", (int)(*at - sign), text + sign);
	}
	if (text[sign] == ';') {
		spec->pattern = word_unquoted(text, start, *at = find_stop(text, start, SPACES));
		return spec->pattern.text || SPEC_FAIL(error, spec, spec->pattern, NULL,
						       "a pattern is missing after ';'");
	}
	if (text[sign] == '+') {
		spec->has_offset = true;
		return parse_number(spec, at, 0, &spec->offset) ||
		       SPEC_FAIL(error, spec, spec->number, "as in +12 or +0xc",
				 "an offset in bytes must follow '+'");
	}
	if (!parse_number(spec, at, 10, &line) || line > LAST_LINE)
		return SPEC_FAIL(error, spec, spec->number, "as in main:3 or app.c:12",
				 "a line number must follow ':'");
	spec->line = (int)line;
	return spec->has_line = true;
}

bool looks_like_source_file(const char *name)
{
	const char *dot = strrchr(name, '.');

	/* The "x" of GLIBC_2.x is no extension. */
	return strchr(name, '/') ||
	       (dot && !isdigit((unsigned char)dot[1]) && strcmp(dot, ".x") != 0);
}

/* perf probe needs the '@' of a version to be quoted: "f@V1", or f\@V1. */
static void split_quoted_version(struct spec *spec)
{
	char *name = spec->function.text, *sign = name ? strchr(name, '@') : NULL;

	if (!sign || sign == name || !sign[strspn(sign, "@")] || spec->file.text ||
	    looks_like_source_file(sign))
		return;
	spec->is_default_version = sign[1] == '@';
	spec->file = spec->function;
	spec->file.text = copy_string(sign + strspn(sign, "@"));
	*sign = '\0';
}

static bool check_place(struct spec *spec, struct error *error)
{
	bool by_line = spec->has_line || spec->pattern.text;

	if (spec->is_default_version && !spec->function.text)
		return SPEC_FAIL(error, spec, spec->place, "as in memcpy@@GLIBC_2.14",
				 "a version needs a function");
	if (spec->is_return && (by_line || spec->offset))
		return SPEC_FAIL(error, spec, spec->place, "name only the function",
				 "a return probe takes no line, offset or pattern");
	if (spec->is_address && (by_line || spec->has_offset || spec->file.text))
		return SPEC_FAIL(error, spec, spec->place, NULL, "an address takes only %%return");
	if (!spec->function.text && !spec->is_address && !(spec->file.text && by_line))
		return SPEC_FAIL(error, spec, spec->place, "as in main, main:3 or app.c:12",
				 "a function, or a file and a line, is missing");
	if (by_line && !spec->file.text && strpbrk(spec->function.text, "./") &&
	    !strstr(spec->function.text, "::") && !strstr(spec->function.text, "...")) {
		spec->file = spec->function;
		spec->function = (struct spec_word){ NULL, spec->file.column };
	}
	return true;
}

static bool parse_probe(struct spec *spec, size_t at, struct error *error)
{
	const char *text = spec->text;

	if (!parse_event_name(spec, &at, error))
		return false;

	size_t start = at = skip_spaces(text, at);

	spec->is_address = !strncasecmp(text + at, "0x", 2);
	if (!spec->is_address)
		spec->function = word_unquoted(text, start, at = name_end(text, start));
	else if (!parse_number(spec, &at, 16, &spec->offset))
		return SPEC_FAIL(error, spec, spec->number, NULL, "this is not an address");
	for (size_t sign; text[sign = find_suffix(text, at)] && strchr("@:;%+", text[sign]);) {
		at = sign;
		if (!parse_suffix(spec, &at, error))
			return false;
	}
	spec->place = word_verbatim(text, start, at);
	split_quoted_version(spec);
	return check_place(spec, error) && parse_arguments(spec, at, error);
}

static bool parse_usdt(struct spec *spec, size_t at, struct error *error)
{
	const char *text = spec->text;
	size_t first = skip_spaces(text, at), start = first;
	size_t colon = skip_spaces(text, find_stop(text, start, SPACES ":"));

	if (text[colon] == ':') {
		spec->group = word_unquoted(text, start, colon);
		start = skip_spaces(text, colon + 1);
	}
	at = find_stop(text, start, SPACES);
	spec->name = word_unquoted(text, start, at);
	spec->place = word_verbatim(text, first, at);
	if (!spec->name.text)
		return SPEC_FAIL(error, spec, spec->name, "'spoor list sdt -x BINARY' shows them",
				 "the name of a USDT probe is missing");
	return parse_arguments(spec, at, error);
}

static bool parse_event(struct spec *spec, struct error *error)
{
	const char *text = spec->text;
	size_t start = skip_spaces(text, 0), colon = skip_label(text, start), at = colon + 1;

	spec->is_return = is_word(text, start, "uretprobe") || is_word(text, start, "kretprobe");
	if (!strncmp(text + start, "sdt_", 4) || !strncmp(text + start, "%sdt_", 5)) {
		spec->kind = SPEC_USDT;
		return parse_usdt(spec, strchr(text + start, '_') + 1 - text, error);
	}
	if (text[colon] == ':' && is_word(text, start, "usdt")) {
		spec->kind = SPEC_USDT;
		return parse_binary(spec, &at, error) && parse_usdt(spec, at, error);
	}
	if (text[colon] == ':' && is_word(text, start, spec->is_return ? "uretprobe" : "uprobe"))
		return parse_binary(spec, &at, error) && parse_probe(spec, at, error);
	if (text[colon] == ':' && is_word(text, start, spec->is_return ? "kretprobe" : "kprobe")) {
		spec->kind = SPEC_KERNEL;
		parse_module(spec, &at);
		return parse_probe(spec, at, error);
	}
	return text_fail(error, text, start, colon - start,
			 "begin with uprobe:, kprobe: or usdt:", "unknown kind of probe");
}

static struct spec *spec_new(const char *text)
{
	struct spec *spec = allocate(1, sizeof(*spec));

	spec->text = copy_string(text);
	return spec;
}

struct spec *spec_parse(const char *text, struct error *error)
{
	struct spec *spec = spec_new(text);

	if (parse_event(spec, error))
		return spec;
	spec_free(spec);
	return NULL;
}

struct spec *spec_parse_probe(enum spec_kind kind, const char *binary, const char *text,
			      struct error *error)
{
	struct spec *spec = spec_new(text);

	spec->kind = kind;
	spec->binary.text = binary ? copy_string(binary) : NULL;
	if (kind == SPEC_USDT ? parse_usdt(spec, 0, error) : parse_probe(spec, 0, error))
		return spec;
	spec_free(spec);
	return NULL;
}

void spec_free(struct spec *spec)
{
	if (!spec)
		return;
	for (size_t i = 0; i < spec->argument_count; i++) {
		free(spec->arguments[i].name.text);
		free(spec->arguments[i].expression.text);
		free(spec->arguments[i].type.text);
	}
	free(spec->arguments);
	free(spec->binary.text);
	free(spec->group.text);
	free(spec->name.text);
	free(spec->place.text);
	free(spec->function.text);
	free(spec->file.text);
	free(spec->pattern.text);
	free(spec->number.text);
	free(spec->text);
	free(spec);
}
