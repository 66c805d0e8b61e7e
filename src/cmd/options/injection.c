#include "cmd/options/injection.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/time_units.h"
#include "event/names.h"
#include "syscall/call_set.h"
#include "syscall/description.h"

/* These limits are strace's. */
#define ERROR_LIMIT 4095
#define ORDINAL_LIMIT 65535
#define POKE_LIMIT 1024

struct reader {
	struct injection *injection;
	struct arena *arena;
	struct error *error;
};

/* Takes a number up to `most`, or its name in any case. */
static bool read_named(const struct reader *reader, const char *text, const char *what, u64 most,
		       const char *(*name_of)(unsigned long long), const char *prefix, s64 *number)
{
	struct nearest nearest = { text };
	uint64_t parsed;

	if (!isalpha((u8)*text)) {
		bool ok = parse_unsigned(text, most, &parsed) && parsed;

		*number = ok ? (s64)parsed : 0;
		return ok ||
		       FAIL(reader->error, "'%s' is no %s; give a name such as %s, or 1 to %llu",
			    text, what, name_of(2), most);
	}
	for (*number = 1; (u64)*number <= most; ++*number) {
		const char *name = name_of(*number);

		if (name && (!strcasecmp(text, name) || !strcasecmp(text, name + strlen(prefix))))
			return true;
		if (name)
			nearest_consider(&nearest, name);
	}
	return FAIL(reader->error, "unknown %s '%s'; did you mean '%s'?", what, text, nearest.name);
}

/* Manual pages use these, and the name that is spelled most like them is another error. */
static const char *without_alias(const char *name)
{
	static const char *const aliases[][2] = {
		{ "EWOULDBLOCK", "EAGAIN" },
		{ "ENOTSUP", "EOPNOTSUPP" },
		{ "EDEADLOCK", "EDEADLK" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (!strcasecmp(name, aliases[i][0]))
			return aliases[i][1];
	}
	return name;
}

static bool read_error(const struct reader *reader, char *text)
{
	s64 number;
	bool ok = read_named(reader, without_alias(text), "error", ERROR_LIMIT, error_name, "",
			     &number);

	reader->injection->replaces_call = true;
	reader->injection->result = -number;
	return ok;
}

static bool read_result(const struct reader *reader, char *text)
{
	char *rest;

	errno = 0;
	reader->injection->replaces_call = reader->injection->is_success = true;
	reader->injection->result = (s64)strtoull(text, &rest, 0);
	return (rest != text && !*rest && !errno) ||
	       FAIL(reader->error, "'%s' is no result; give a number of up to 64 bits", text);
}

static bool read_signal(const struct reader *reader, char *text)
{
	s64 number;
	bool ok = read_named(reader, text, "signal", SIGNAL_COUNT, signal_name, "SIG", &number);

	reader->injection->signal = (int)number;
	return ok;
}

static bool read_substitute(const struct reader *reader, char *text)
{
	int *numbers = reader->injection->substitute;
	struct call_set pure;

	call_set_parse(&pure, "%pure", reader->error);
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (int slot = 0; slot < SYSCALL_SLOTS; slot++) {
			if (pure.has[abi][slot] &&
			    !strcmp(abi_descriptions[abi].calls[slot].name, text))
				numbers[abi] = slot;
		}
	}
	return numbers[ABI_NATIVE] >= 0 ||
	       FAIL(reader->error,
		    "'%s' cannot stand in for a call; name one that has no effect, such as getpid",
		    text);
}

static bool read_delay(const struct reader *reader, const char *text, struct injection_stop *stop)
{
	uint64_t delay = 0;

	stop->is_delayed = parse_duration(text + (*text == '+'), NS_PER_US, &delay);
	stop->delay = delay;
	return stop->is_delayed ||
	       FAIL(reader->error, "'%s' is no delay; give a time such as 300us, 20ms or 1.5s",
		    text);
}

static bool read_entry_delay(const struct reader *reader, char *text)
{
	return read_delay(reader, text, &reader->injection->entry);
}

static bool read_exit_delay(const struct reader *reader, char *text)
{
	return read_delay(reader, text, &reader->injection->exit);
}

/* @argN=HEX */
static bool read_poke(const struct reader *reader, const char *text, struct poke *pokes)
{
	const char *place = after_prefix(text, "@arg");

	if (!place || *place < '1' || *place > '0' + POKED_ARG_COUNT || place[1] != '=')
		return FAIL(reader->error,
			    "'%s' is no poke; give @argN=HEX with N from 1 to %d, as in @arg2=00ff",
			    text, POKED_ARG_COUNT);

	const char *digits = after_prefix(place + 2, "0x") ?: place + 2;
	size_t count = strspn(digits, "0123456789abcdefABCDEF");
	struct poke *poke = &pokes[*place - '1'];

	if (poke->size)
		return FAIL(reader->error, "@arg%c is poked twice; leave one out", *place);
	if (digits[count] || !count || count % 2 || count / 2 > POKE_LIMIT)
		return FAIL(reader->error,
			    "the data for @arg%c must be 1 to %d bytes, each as two hex digits",
			    *place, POKE_LIMIT);

	u8 *bytes = arena_allocate(reader->arena, count / 2, 1);

	*poke = (struct poke){ bytes, count / 2 };
	for (; *digits; digits += 2)
		*bytes++ = strtoul((char[]){ digits[0], digits[1], '\0' }, NULL, 16);
	return true;
}

static bool read_pokes(const struct reader *reader, char *text, struct poke *pokes)
{
	if (!text[strspn(text, ",")])
		return read_poke(reader, text, pokes);
	for (const char *item; (item = strsep(&text, ","));) {
		if (*item && !read_poke(reader, item, pokes))
			return false;
	}
	return true;
}

static bool read_entry_pokes(const struct reader *reader, char *text)
{
	return read_pokes(reader, text, reader->injection->entry.pokes);
}

static bool read_exit_pokes(const struct reader *reader, char *text)
{
	return read_pokes(reader, text, reader->injection->exit.pokes);
}

/* Moves `text` past the number. */
static bool read_ordinal(char **text, u64 least, u64 most, u64 *number)
{
	*text += **text == '+';
	if (!isdigit((u8) * *text))
		return false;
	*number = strtoull(*text, text, 10);
	return *number >= least && *number <= most;
}

/* FIRST[..LAST][+[STEP]] */
static bool read_when(const struct reader *reader, char *text)
{
	struct injection *injection = reader->injection;
	char *next = text;
	bool ok = read_ordinal(&next, 1, ORDINAL_LIMIT, &injection->first);

	injection->last = *next ? UINT64_MAX : injection->first;
	injection->step = 1;
	if (ok && starts_with(next, "..")) {
		next += strlen("..");
		ok = read_ordinal(&next, injection->first, ORDINAL_LIMIT - 1, &injection->last);
	}
	if (ok && *next == '+' && *++next)
		ok = read_ordinal(&next, 1, ORDINAL_LIMIT, &injection->step);
	return (ok && !*next) ||
	       FAIL(reader->error,
		    "'%s' is no range of calls; give FIRST[..LAST][+[STEP]] with numbers from 1 to %d, where LAST is from FIRST to %d, as in 3, 3+ or 2..8+2",
		    text, ORDINAL_LIMIT, ORDINAL_LIMIT - 1);
}

static const struct part {
	const char *name;
	bool (*read)(const struct reader *reader, char *text);
	bool is_action;
	bool suits_fault;
} parts[] = {
	{ "error=", read_error, true, true },	  { "retval=", read_result, true },
	{ "signal=", read_signal, true },	  { "delay_enter=", read_entry_delay, true },
	{ "delay_exit=", read_exit_delay, true }, { "poke_enter=", read_entry_pokes, true },
	{ "poke_exit=", read_exit_pokes, true },  { "syscall=", read_substitute, false, true },
	{ "when=", read_when, false, true },
};

static const struct part *find_part(const char *text, struct error *error)
{
	char *name = format_string("%.*s=", (int)strcspn(text, "="), text);
	struct nearest nearest = { name };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (starts_with(text, parts[i].name)) {
			free(name);
			return &parts[i];
		}
		nearest_consider(&nearest, parts[i].name);
	}
	if (!strcmp(name, nearest.name))
		error_set(error, "'%s' needs a value, after an equals sign", text);
	else
		error_set(error, "unknown part '%s'; did you mean '%s'?", text, nearest.name);
	free(name);
	return NULL;
}

static bool read_parts(const struct reader *reader, char *text, bool is_fault)
{
	struct injection *injection = reader->injection;
	bool seen[ARRAY_SIZE(parts)] = { 0 }, has_action = is_fault;

	for (char *item; (item = strsep(&text, ":"));) {
		if (!*item)
			continue;

		const struct part *part = find_part(item, reader->error);

		if (!part)
			return false;
		if (is_fault && !part->suits_fault)
			return FAIL(reader->error, "a fault has no %s; use -e inject=", part->name);
		if (seen[part - parts] && part->read != read_when)
			return FAIL(reader->error, "%s is given twice; leave one out", part->name);
		if (injection->replaces_call &&
		    (part->read == read_error || part->read == read_result))
			return FAIL(reader->error,
				    "error= and retval= exclude each other; leave one out");
		if (!part->read(reader, item + strlen(part->name)))
			return false;
		seen[part - parts] = true;
		has_action |= part->is_action;
	}
	if (is_fault && !injection->replaces_call) {
		injection->replaces_call = true;
		injection->result = -ENOSYS;
	}
	return has_action ||
	       FAIL(reader->error,
		    "it says nothing to do; add :error=ENOSPC, :retval=0, :signal=, :delay_enter=, :delay_exit=, :poke_enter= or :poke_exit=");
}

static bool read_calls(struct call_set *calls, const char *text, struct error *error)
{
	return call_set_parse(calls, text, error) &&
	       (!call_set_has_any(calls, URING_FIRST_SLOT, CALL_SLOTS) ||
		FAIL(error,
		     "io_uring's operations are not system calls; io_uring_setup:error=ENOSYS makes most programs do without them"));
}

const struct injection *add_injection(struct injections *injections, const char *qualifier,
				      const char *text, struct arena *arena, struct error *error)
{
	struct injection *injection = arena_allocate(arena, 1, sizeof(*injection));
	char *rest = arena_format(arena, "%s", text);
	struct error cause;
	struct call_set calls;

	*injection = (struct injection){ .first = 1, .last = UINT64_MAX, .step = 1 };
	memset(injection->substitute, -1, sizeof(injection->substitute));
	if (!read_calls(&calls, strsep(&rest, ":"), &cause) ||
	    !read_parts(&(struct reader){ injection, arena, &cause }, rest,
			!strcmp(qualifier, "fault"))) {
		error_set(error, "invalid %s argument '%s': %s", qualifier, text, cause.message);
		return NULL;
	}
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			if (calls.has[abi][slot] && abi_descriptions[abi].calls[slot].name)
				injections->of[abi][slot] = injection;
		}
	}
	injections->has_signals |= injection->signal;
	return injection;
}
