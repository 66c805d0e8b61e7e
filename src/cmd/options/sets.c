/* The options that take a set: [!]{ITEM,...|all|none}. */
#include <ctype.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "cmd/options/values.h"
#include "event/names.h"

#define DETAIL_PATH 0x100
#define SIGNAL_NUMBER_LIMIT 255

struct word {
	const char *name; /* NULL ends a table */
	u64 bits;
};

struct given_set {
	char **items; /* none is empty; ends with NULL */
	bool inverted;
};

static bool read_set(const struct given_option *option, const char *what, struct given_set *set)
{
	size_t negations = strspn(option->value, "!"), count = 0;
	const char *list = option->value + negations;
	bool is_all = !strcmp(list, "all"), is_list = !is_all && strcmp(list, "none") != 0;

	*set = (struct given_set){ split_list(option->plan, list, ","), negations % 2 != is_all };
	for (char **item = set->items; is_list && *item; item++) {
		if (**item)
			set->items[count++] = *item;
	}
	set->items[count] = NULL;
	return count || !is_list ||
	       FAIL(option->error, "invalid %s '%s'; the set is empty, so name some, or say 'none'",
		    what, option->value);
}

static bool add_word(const struct given_option *option, const char *what, const struct word *words,
		     const char *item, u64 *bits)
{
	struct nearest nearest = { item };

	if (!strcmp(item, "all") || !strcmp(item, "none"))
		return FAIL(option->error, "invalid %s '%s'; it must stand alone", what, item);
	for (; words->name && strcasecmp(words->name, item) != 0; words++)
		nearest_consider(&nearest, words->name);
	*bits |= words->bits;
	return words->name ||
	       FAIL(option->error, "invalid %s '%s'; did you mean '%s'?", what, item, nearest.name);
}

static bool read_words(const struct given_option *option, const char *what,
		       const struct word *words, u64 *bits)
{
	struct given_set set;
	bool ok = read_set(option, what, &set);
	u64 all = 0;

	*bits = 0;
	for (char **item = set.items; ok && *item; item++)
		ok = add_word(option, what, words, *item, bits);
	for (; set.inverted && words->name; words++)
		all |= words->bits;
	*bits ^= all;
	return ok;
}

bool take_calls(const struct given_option *option)
{
	return call_set_parse(member_of(option), option->value, option->error);
}

bool take_verbose(const struct given_option *option)
{
	struct call_set named;
	bool ok = call_set_parse(&named, option->value, option->error);

	call_set_copy(&option->plan->catalog.followed, &named, 0, URING_FIRST_SLOT);
	return ok;
}

/* Numbers that only other processors have are accepted too. */
bool take_signals(const struct given_option *option)
{
	struct word words[2 * SIGNAL_COUNT + 1] = { 0 }, *next = words;
	struct given_set set;
	bool ok = read_set(option, "signal", &set);
	uint64_t number;
	u64 bits = 0;

	for (int i = 0; i < SIGNAL_COUNT; i++) {
		*next++ = (struct word){ signal_name(i + 1), 1ULL << i };
		*next++ = (struct word){ signal_name(i + 1) + strlen("SIG"), 1ULL << i };
	}
	for (char **item = set.items; ok && *item; item++) {
		if (!isdigit((u8)(*item)[0]))
			ok = add_word(option, "signal", words, *item, &bits);
		else if (!parse_unsigned(*item, SIGNAL_NUMBER_LIMIT, &number))
			ok = FAIL(option->error,
				  "invalid signal '%s'; give a name, or a number from 1 to %d",
				  *item, SIGNAL_COUNT);
		else if (number && number <= SIGNAL_COUNT)
			bits |= 1ULL << (number - 1);
	}
	option->plan->capture.signals = set.inverted ? ~bits : bits;
	return ok;
}

bool take_statuses(const struct given_option *option)
{
	static const struct word words[] = {
		{ "successful", STATUS_SUCCESSFUL }, { "failed", STATUS_FAILED },
		{ "unfinished", STATUS_UNFINISHED }, { "unavailable", STATUS_UNAVAILABLE },
		{ "detached", STATUS_DETACHED },     { NULL },
	};
	u64 bits;
	bool ok = read_words(option, "status", words, &bits);

	option->plan->filter.statuses = bits;
	return ok;
}

bool take_descriptors(const struct given_option *option)
{
	struct number_set *numbers = member_of(option);
	struct given_set set;
	uint64_t number;

	if (!read_set(option, "descriptor", &set))
		return false;
	*numbers = (struct number_set){ .inverted = set.inverted };
	for (char **item = set.items; *item; item++) {
		if (!parse_unsigned(after_spaces(*item), INT_MAX, &number))
			return FAIL(
				option->error,
				"invalid descriptor '%s'; give numbers, such as 1,2 or !0, or just 'all'",
				*item);
		ARENA_APPEND(&option->plan->arena, numbers->numbers, numbers->count, (int)number);
	}
	return true;
}

bool take_traced_descriptors(const struct given_option *option)
{
	option->plan->filter.by_descriptor = true;
	return take_descriptors(option);
}

bool take_descriptor_details(const struct given_option *option)
{
	static const struct word words[] = {
		{ "path", DETAIL_PATH },
		{ "dev", DETAIL_DEVICE },
		{ "eventfd", DETAIL_EVENTFD },
		{ "pidfd", DETAIL_PIDFD },
		{ "socket", DETAIL_SOCKET },
		{ "signalfd", DETAIL_SIGNALFD },
		{ NULL },
	};
	u64 bits;
	bool ok = read_words(option, "decode-fds", words, &bits);

	option->plan->text.style.paths = bits & DETAIL_PATH;
	option->plan->catalog.details = bits & ~DETAIL_PATH;
	return ok;
}

bool take_pid_details(const struct given_option *option)
{
	static const struct word words[] = { { "comm", 1 }, { "pidns", 2 }, { NULL } };
	u64 bits;
	bool ok = read_words(option, "decode-pids", words, &bits);

	option->plan->output.comms = bits & 1;
	option->plan->text.style.outer_ids = bits & 2;
	return ok;
}

bool take_quiet(const struct given_option *option)
{
	static const struct word words[] = {
		{ "attach", QUIET_ATTACH },
		{ "exit", QUIET_EXIT },
		{ "exits", QUIET_EXIT },
		{ "path-resolution", QUIET_PATH_RESOLUTION },
		{ "personality", QUIET_PERSONALITY },
		{ "thread-execve", QUIET_THREAD_EXECVE },
		{ "superseded", QUIET_THREAD_EXECVE },
		{ NULL },
	};
	u64 bits;
	bool ok = read_words(option, "quiet", words, &bits);

	option->plan->text.quiet = bits;
	option->plan->quiet_given = true;
	return ok;
}
