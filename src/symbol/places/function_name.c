#include "symbol/places/function_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbol/elf/demangle.h"

#define OPERATOR "operator"

#define ANY_TYPE_ARGUMENTS "[...]"

/* After a final full stop comes a number. */
static const char *const continuations[] = { ".part.", ".cold" };
static const char *const coroutine_parts[] = { ".resume", ".destroy", ".actor", ".cleanup" };
static const char *const copies[] = { ".isra.",	       ".constprop.", ".lto_priv.",
				      ".llvm.",	       ".__uniq.",    ".localalias",
				      ".specialized.", ".abi0",	      ".abiinternal" };

static bool is_identifier(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

/* The length of "operator<<" or "operator()" here, or 0. */
static size_t operator_length(const char *name, const char *at)
{
	if (!starts_with(at, OPERATOR) || (at > name && is_identifier(at[-1])))
		return 0;

	const char *sign = at + strlen(OPERATOR);

	if (is_identifier(*sign))
		return 0;
	if (starts_with(sign, "()") || starts_with(sign, "[]"))
		return sign + 2 - at;
	return sign + strspn(sign, "+-*/%^&|~!=<>,") - at;
}

static const char *skip_template(const char *at)
{
	size_t depth = 0;

	do {
		at += starts_with(at, "->") ? 2 : 0;
		depth += (*at == '<') - (*at == '>');
	} while (*at && *++at && depth);
	return at;
}

/*
 * The length of Go's "[int]" or "[go.shape.string]" here, or 0. A glob's "[12]" or "[a-z]" has no
 * full stop and no word in it.
 */
static size_t type_arguments_length(const char *name, const char *at)
{
	size_t depth = 0, letters = 0;
	bool names_type = false;

	if (*at != '[' || !memchr(name, '.', at - name) || !is_identifier(at[-1]))
		return 0;
	for (const char *end = at; *end; end++) {
		letters = islower((unsigned char)*end) ? letters + 1 : 0;
		names_type |= *end == '.' || letters == strlen("int");
		depth += (*end == '[') - (*end == ']');
		if (!depth)
			return names_type ? end + 1 - at : 0;
	}
	return 0;
}

bool name_has_type_arguments(const char *name)
{
	const char *at = strchr(name, '[');

	return at && type_arguments_length(name, at) && !starts_with(at, ANY_TYPE_ARGUMENTS);
}

static void add_plain(struct buffer *out, const char *name, bool keep_templates)
{
	for (const char *at = name; *at;) {
		size_t operator_size = operator_length(name, at);
		size_t arguments_size = type_arguments_length(name, at);

		if (arguments_size) {
			buffer_add(out, at, keep_templates ? arguments_size : 0);
			at += arguments_size;
		} else if (operator_size) {
			buffer_add(out, at, operator_size);
			at += operator_size;
		} else if (starts_with(at, "(anonymous namespace)::") ||
			   starts_with(at, "__cxx11::")) {
			at = strchr(at, ':') + 2;
		} else if (starts_with(at, "[abi:") && strchr(at, ']')) {
			at = strchr(at, ']') + 1;
		} else if (!keep_templates && (*at == '<' || starts_with(at, "::<"))) {
			at = skip_template(strchr(at, '<'));
		} else if (*at == ' ' &&
			   (at == name || !is_identifier(at[-1]) || !is_identifier(at[1]))) {
			at++;
		} else {
			buffer_add_char(out, *at++);
		}
	}
}

/* Rust writes <Type>::f, <Type as Trait>::f, or module::<impl Trait for Type>::f. */
static const char *add_rust_type(struct buffer *out, const char *name, bool keep_templates)
{
	const char *start = *name == '<' ? name : strstr(name, "<impl ");
	const char *rest = start ? skip_template(start) : name;

	if (!start || !starts_with(rest, "::"))
		return name;

	char *inside = format_string("%.*s", (int)(rest - start - 2), start + 1);
	char *trait = strstr(inside, " as "), *type = strstr(inside, " for ");

	if (trait)
		*trait = '\0';
	add_plain(out,
		  type ? type + strlen(" for ") : inside + (start > name ? strlen("impl ") : 0),
		  keep_templates);
	free(inside);
	return rest;
}

char *plain_name(const char *demangled, bool keep_templates)
{
	struct buffer out = { 0 };

	add_plain(&out, add_rust_type(&out, demangled, keep_templates), keep_templates);
	buffer_add_char(&out, '\0');
	return out.bytes;
}

/* Drops "const" too, which people and demanglers put on different sides. */
static char *plain_parameters(const char *list)
{
	char *plain = allocate(strlen(list) + 1, 1), *out = plain;

	for (const char *at = list; *at; at++) {
		if (starts_with(at, "const") && !is_identifier(at[5]) && !is_identifier(at[-1]))
			at += strlen("const") - 1;
		else if (starts_with(at - (at > list), "(void)") && at > list)
			at += strlen("void") - 1;
		else if (*at != ' ')
			*out++ = *at;
	}
	return plain;
}

/* The bracket that opens a final list of parameters, or NULL. */
static const char *find_parameters(const char *name)
{
	const char *at = strrchr(name, ')');

	if (!at || strpbrk(at, ":.>}]"))
		return NULL;
	for (size_t depth = 0; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;

		size_t back = strlen(OPERATOR);

		return (size_t)(at - name) >= back && operator_length(name, at - back) ? NULL : at;
	}
	return NULL;
}

/* The star of Go's "main.(*T).M". */
static bool is_pointer_receiver(const char *name, const char *at)
{
	return at > name && starts_with(at - 1, "(*") && is_identifier(at[1]);
}

static bool has_sign(const char *name, const char *signs)
{
	for (const char *at = name; *at; at += operator_length(name, at) ?: 1) {
		if (strchr(signs, *at) && !is_pointer_receiver(name, at))
			return true;
	}
	return false;
}

/* Of Go's "net/http.(*conn).serve", that is "http.(*conn": type arguments may come next. */
static char *last_identifier(const char *bare)
{
	const char *start = bare + strlen(bare);

	while (start > bare && start[-1] != ':' && (start[-1] != '/' || !strchr(start, '.')))
		start--;

	const char *end = strchrnul(start, '.');

	if (*end)
		end += 1 + strcspn(end + 1, ".)");
	return starts_with(start, OPERATOR) && !strchr(start, '.')
		       ? NULL
		       : format_string("%.*s", (int)(end - start), start);
}

/* For fnmatch(), with Go's own stars and brackets escaped. */
static char *glob_of(const char *plain)
{
	struct buffer glob = { 0 };
	const char *literal_end = plain;

	for (const char *at = plain; *at; at++) {
		if (at >= literal_end)
			literal_end = at + type_arguments_length(plain, at);
		if (is_pointer_receiver(plain, at) || (at < literal_end && strchr("[]", *at)))
			buffer_add_char(&glob, '\\');
		buffer_add_char(&glob, *at);
	}
	buffer_add_char(&glob, '\0');
	return glob.bytes;
}

struct name_pattern name_pattern_of(const char *typed)
{
	const char *parameters = find_parameters(typed);
	char *name =
		format_string("%.*s", (int)(parameters ? parameters - typed : INT32_MAX), typed);
	char *bare = plain_name(name, false);
	struct name_pattern pattern = {
		.typed = typed,
		.parameters = parameters ? plain_parameters(parameters) : NULL,
		.is_glob = has_sign(bare, "*?["),
		.has_templates =
			has_sign(name + (*name == '<'), "<") || name_has_type_arguments(name),
	};

	pattern.plain = plain_name(name, pattern.has_templates);
	if (pattern.is_glob)
		pattern.glob = glob_of(pattern.plain);
	else
		pattern.last = last_identifier(bare);
	free(bare);
	free(name);
	return pattern;
}

void name_pattern_free(struct name_pattern *pattern)
{
	free(pattern->plain);
	free(pattern->glob);
	free(pattern->last);
	free(pattern->parameters);
}

bool name_is_glob(const char *typed)
{
	struct name_pattern pattern = name_pattern_of(typed);

	name_pattern_free(&pattern);
	return pattern.is_glob;
}

static bool matches(const struct name_pattern *pattern, const char *wanted, const char *name)
{
	return pattern->is_glob ? !fnmatch(wanted, name, 0) : !strcmp(wanted, name);
}

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *plain)
{
	const char *wanted = pattern->glob ?: pattern->plain;
	bool anchored = starts_with(wanted, "::");

	if (matches(pattern, wanted + (anchored ? 2 : 0), plain))
		return MATCH_WHOLE;
	for (const char *at = plain; !anchored && (at = strstr(at, "::"));) {
		at += 2;
		if (matches(pattern, wanted, at))
			return MATCH_TAIL;
	}
	/* The start of a Go package's path may be left out. */
	for (const char *at = plain;
	     strchr(wanted, '.') && (at = strpbrk(at, "/[")) && *at == '/';) {
		if (matches(pattern, wanted, ++at))
			return MATCH_TAIL;
	}
	return MATCH_NONE;
}

bool name_pattern_may_match(const struct name_pattern *pattern, const char *entry_name)
{
	if (!pattern->last)
		return true;
	if (strchr(pattern->last, '.'))
		return strstr(entry_name, pattern->last);

	const char *rest = after_prefix(entry_name, pattern->last);

	return rest && strchr("<", *rest);
}

bool name_pattern_takes_overload(const struct name_pattern *pattern, const char *linkage_name)
{
	if (!pattern->parameters || !linkage_name)
		return !pattern->parameters;

	char *full = demangle(linkage_name, true);
	const char *list = find_parameters(full);
	char *parameters = list ? plain_parameters(list) : NULL;
	bool same = !list || !strcmp(parameters, pattern->parameters);

	free(parameters);
	free(full);
	return same;
}

static const char *find_suffix(const char *symbol, const char *const *suffixes, size_t count)
{
	for (const char *at = symbol; (at = strchr(at, '.')); at++) {
		for (size_t i = 0; i < count; i++) {
			const char *rest = after_prefix(at, suffixes[i]);

			if (rest && (rest[-1] == '.' ? isdigit((unsigned char)*rest)
						     : !*rest || *rest == '.'))
				return at;
		}
	}
	return NULL;
}

/* Go's "main.cleanup" and "os.(*File).cold" are whole names. */
static const char *find_continuation(const char *symbol)
{
	const char *part = find_suffix(symbol, continuations, ARRAY_SIZE(continuations));

	if (!name_is_mangled(symbol))
		return strpbrk(symbol, "/(") ? NULL : part;

	const char *other = find_suffix(symbol, coroutine_parts, ARRAY_SIZE(coroutine_parts));

	return other && (!part || other < part) ? other : part;
}

size_t name_stem_length(const char *symbol)
{
	const char *end = symbol + strlen(symbol);
	const char *part = find_continuation(symbol) ?: end;
	const char *copy = find_suffix(symbol, copies, ARRAY_SIZE(copies)) ?: end;

	return (part < copy ? part : copy) - symbol;
}

char *name_stem(const char *symbol)
{
	return format_string("%.*s", (int)name_stem_length(symbol), symbol);
}

bool name_is_stub(const char *symbol)
{
	return starts_with(symbol, "_ZT") || starts_with(symbol, "_ZG");
}

bool name_is_continuation(const char *symbol)
{
	return find_continuation(symbol);
}
