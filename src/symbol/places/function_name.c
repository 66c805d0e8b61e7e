#include "symbol/places/function_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "symbol/elf/demangle.h"

#define OPERATOR "operator"

static const char *const continuations[] = { ".part",	 ".cold",  ".resume",
					     ".destroy", ".actor", ".cleanup" };
static const char *const copies[] = { ".isra",	 ".constprop",	".lto_priv",   ".llvm",
				      ".__uniq", ".localalias", ".specialized" };

static bool is_identifier(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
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

static void add_plain(struct buffer *out, const char *name, bool keep_templates)
{
	for (const char *at = name; *at;) {
		size_t operator_size = operator_length(name, at);

		if (operator_size) {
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

	if (!at || strpbrk(at, ":.>}"))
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

static bool has_sign(const char *name, const char *signs)
{
	for (const char *at = name; *at; at += operator_length(name, at) ?: 1) {
		if (strchr(signs, *at) && !starts_with(at - (at > name), "(*"))
			return true;
	}
	return false;
}

struct name_pattern name_pattern_of(const char *typed)
{
	const char *parameters = find_parameters(typed);
	char *name =
		format_string("%.*s", (int)(parameters ? parameters - typed : INT32_MAX), typed);
	char *bare = plain_name(name, false), *last = bare + strlen(bare);
	struct name_pattern pattern = {
		.typed = typed,
		.parameters = parameters ? plain_parameters(parameters) : NULL,
		.is_glob = has_sign(bare, "*?["),
		.has_templates = has_sign(name + (*name == '<'), "<"),
	};

	pattern.plain = plain_name(name, pattern.has_templates);
	while (last > bare && last[-1] != ':')
		last--;
	if (!pattern.is_glob && !starts_with(last, OPERATOR))
		pattern.last = copy_string(last);
	free(bare);
	free(name);
	return pattern;
}

void name_pattern_free(struct name_pattern *pattern)
{
	free(pattern->plain);
	free(pattern->last);
	free(pattern->parameters);
}

static bool matches(const struct name_pattern *pattern, const char *wanted, const char *name)
{
	return pattern->is_glob ? !fnmatch(wanted, name, 0) : !strcmp(wanted, name);
}

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *plain)
{
	bool anchored = starts_with(pattern->plain, "::");

	if (matches(pattern, pattern->plain + (anchored ? 2 : 0), plain))
		return MATCH_WHOLE;
	for (const char *at = plain; !anchored && (at = strstr(at, "::"));) {
		at += 2;
		if (matches(pattern, pattern->plain, at))
			return MATCH_TAIL;
	}
	return MATCH_NONE;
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
			if (starts_with(at, suffixes[i]) && strchr(".", at[strlen(suffixes[i])]))
				return at;
		}
	}
	return NULL;
}

size_t name_stem_length(const char *symbol)
{
	const char *end = symbol + strlen(symbol);
	const char *part = find_suffix(symbol, continuations, ARRAY_SIZE(continuations)) ?: end;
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
	return find_suffix(symbol, continuations, ARRAY_SIZE(continuations));
}
