#include "syscall/call_set.h"

#include <ctype.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "base/scoped.h"
#include "syscall/description.h"

#define ALL_ABIS ((1U << ABI_COUNT) - 1)
#define REGEX_SIZE_LIMIT 10000
#define X32_BIT 0x40000000
#define X32_FIRST_OWN 512
#define X32_LAST 547

/* One of these says which calls an item means. */
struct pattern {
	const char *name;
	const regex_t *regex;
	u32 classes;
	bool all;
	bool uring;
	bool by_number;
	uint64_t number;
};

void call_set_fill(struct call_set *set, bool value)
{
	memset(set->has, value, sizeof(set->has));
}

bool call_set_has_any(const struct call_set *set, u32 first, u32 end)
{
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		if (memchr(&set->has[abi][first], true, end - first))
			return true;
	}
	return false;
}

void call_set_copy(struct call_set *set, const struct call_set *from, u32 first, u32 end)
{
	for (u32 abi = 0; abi < ABI_COUNT; abi++)
		memcpy(&set->has[abi][first], &from->has[abi][first], end - first);
}

static bool matches(const struct pattern *pattern, const struct call_description *call, u32 slot)
{
	/* io_uring's operations are chosen together, or by their upper-case names. */
	if (slot >= URING_FIRST_SLOT)
		return pattern->uring ||
		       (pattern->name && call->name && !strcmp(call->name, pattern->name));
	if (pattern->all || !call->name)
		return pattern->all;
	if (pattern->by_number)
		return slot == pattern->number && slot < SYSCALL_SLOTS;
	if (pattern->regex)
		return !regexec(pattern->regex, call->name, 0, NULL, 0);
	return pattern->classes ? call->classes & pattern->classes
				: !strcmp(call->name, pattern->name);
}

/* Returns true if the pattern means any call of these ABIs. x32's set is empty, and any will do. */
static bool add_matches(struct call_set *set, const struct pattern *pattern, u32 abis)
{
	bool found = false;

	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			if (matches(pattern, &abi_descriptions[abi].calls[slot], slot)) {
				set->has[abi][slot] |= abis >> abi & 1;
				found |= !abis || abis >> abi & 1;
			}
		}
	}
	return found;
}

static u32 class_named(const char *name)
{
	/* The classes that strace has always had need no percent sign. */
	static const char *const bare[] = { "file",   "process", "network", "signal",
					    "memory", "ipc",	 "desc" };
	bool marked = *name == '%';

	name += marked;
	for (size_t i = 0; i < ARRAY_SIZE(bare); i++)
		marked |= !strcmp(name, bare[i]);
	if (marked && !strcmp(name, "net"))
		name = "network";
	for (u32 i = 0; marked && call_class_names[i]; i++) {
		if (!strcmp(name, call_class_names[i]))
			return 1U << i;
	}
	return 0;
}

static bool refuse_name(const char *item, const char *name, struct error *error)
{
	struct nearest nearest = { name + (*name == '%') };

	if (*name == '%') {
		for (u32 i = 0; call_class_names[i]; i++)
			nearest_consider(&nearest, call_class_names[i]);
		return FAIL(error, "invalid system call '%s'; did you mean the class '%%%s'?", item,
			    nearest.name);
	}
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			if (abi_descriptions[abi].calls[slot].name)
				nearest_consider(&nearest, abi_descriptions[abi].calls[slot].name);
		}
	}
	if (!strcmp(name, "none"))
		return FAIL(error, "invalid system call '%s'; 'none' must stand alone", item);
	if (*name == '/' || isdigit((u8)*name) || !strcmp(name, nearest.name))
		return FAIL(error,
			    "invalid system call '%s'; none matches ('spoor list syscall' has all)",
			    item);
	return FAIL(error,
		    "invalid system call '%s'; did you mean '%s'? ('spoor list syscall' has all)",
		    item, nearest.name);
}

/* regcomp() writes each repetition out. This is its size if each one repeated all before it. */
static double expanded_size(const char *text)
{
	double size = 0;

	for (const char *next = text; *next; next++) {
		bool is_bound = *next == '{' || (*next == ',' && isdigit((u8)next[1]));

		size++;
		if (is_bound)
			size *= 1 + (double)strtoul(next + 1, NULL, 10);
		else if (*next == '+' && next > text && strchr(")}+*?", next[-1]))
			size *= 2;
	}
	return size;
}

static bool compile_regex(regex_t *regex, const char *text, struct error *error)
{
	char reason[128];

	if (expanded_size(text) > REGEX_SIZE_LIMIT)
		return FAIL(
			error,
			"the regular expression is too long, or repeats too much; use a list of simpler ones");

	int code = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);

	if (code)
		regerror(code, regex, reason, sizeof(reason));
	return !code || FAIL(error, "regcomp: %s: %s; the syntax is that of grep -E", text, reason);
}

/* Takes the @64, @32 or @x32 off the name. */
static bool read_abis(const char *item, char *name, u32 *abis, struct error *error)
{
	char *suffix = strrchr(name, '@');

	*abis = ALL_ABIS;
	if (!suffix)
		return true;
	*suffix++ = '\0';
	if (!strcmp(suffix, "64"))
		*abis = 1U << ABI_X86_64 | 1U << ABI_ARM64;
	else if (!strcmp(suffix, "32"))
		*abis = 1U << ABI_I386 | 1U << ABI_ARM;
	else if (!strcmp(suffix, "x32"))
		*abis = 0;
	else
		return FAIL(
			error,
			"incorrect personality designator '%s' in qualification '%s'; use @64 or @32",
			suffix, item);
	return true;
}

/* The numbers of x32 are accepted, and choose nothing. */
static bool is_x32_number(const struct pattern *pattern, u32 abis)
{
	uint64_t number = pattern->number & ~(uint64_t)X32_BIT;

	return pattern->by_number && pattern->number >= X32_FIRST_OWN && number <= X32_LAST &&
	       (!abis || abis == ALL_ABIS);
}

static bool add_item(struct call_set *set, const char *text, struct error *error)
{
	const char *item = text + strspn(text, "?");
	SCOPED_MEMORY char *name = copy_string(item);
	regex_t regex;
	u32 abis;

	if (!read_abis(item, name, &abis, error) ||
	    (*name == '/' && !compile_regex(&regex, name + 1, error)))
		return false;

	struct pattern pattern = { name, *name == '/' ? &regex : NULL, class_named(name),
				   .all = !strcmp(name, "all"), .uring = !strcmp(name, "uring") };

	pattern.by_number = isdigit((u8)*name) && parse_unsigned(name, INT_MAX, &pattern.number);

	bool found = is_x32_number(&pattern, abis) || add_matches(set, &pattern, abis);

	if (pattern.regex)
		regfree(&regex);
	return found || item > text || refuse_name(item, name, error);
}

bool call_set_parse(struct call_set *set, const char *text, struct error *error)
{
	size_t negations = strspn(text, "!");
	char *items = copy_string(text + negations), *rest = items;
	bool ok = items[strspn(items, ",")] ||
		  FAIL(error,
		       "invalid system call '%s'; the set is empty, so name some, or say 'none'",
		       text);

	call_set_fill(set, false);
	if (!strcmp(items, "none"))
		rest = NULL;
	for (char *item; ok && (item = strsep(&rest, ","));)
		ok = !*item || add_item(set, item, error);
	free(items);
	for (u32 abi = 0; negations % 2 && abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++)
			set->has[abi][slot] = slot < URING_FIRST_SLOT && !set->has[abi][slot];
	}
	return ok;
}
