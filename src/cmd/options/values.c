#include "cmd/options/values.h"

#include "base/memory.h"
#include "base/parse.h"
#include "base/scoped.h"

bool read_number(const struct given_option *option, const char *text, u64 least, u64 most,
		 u64 *number)
{
	uint64_t parsed = 0;
	bool ok = parse_unsigned(text, most, &parsed) && parsed >= least;

	*number = parsed;
	return ok || FAIL(option->error, "bad value '%s' for %s; give a number from %llu to %llu",
			  text, option->name, least, most);
}

bool read_size(const struct given_option *option, const char *text, u64 least, u64 most, u64 *size)
{
	uint64_t parsed = 0;
	bool ok = parse_size(text, &parsed) && parsed >= least && parsed <= most;

	*size = parsed;
	return ok || FAIL(option->error, "bad value '%s' for %s; give a size from %lluk to %lluM",
			  text, option->name, least / KB, most / MB);
}

int read_choice(const struct given_option *option, const char *text, const char *choices)
{
	char **words = split_list(option->plan, choices, "|");

	for (int index = 0; words[index]; index++) {
		if (!strcasecmp(text, words[index]))
			return index;
	}
	error_set(option->error, "bad value '%s' for %s; use one of %s", text, option->name,
		  choices);
	return -1;
}

char **split_list(struct run_plan *plan, const char *list, const char *separators)
{
	char *rest = arena_format(&plan->arena, "%s", list), **items = NULL;
	size_t count = 0;

	do
		ARENA_APPEND(&plan->arena, items, count, strsep(&rest, separators));
	while (items[count - 1]);
	return items;
}

bool parse_time_range(const char *text, u64 unit, u64 *from, u64 *until)
{
	SCOPED_MEMORY char *first = copy_string(text + strspn(text, " "));
	const char *comma = strchr(first, ','),
		   *last = comma ? comma + 1 + strspn(comma + 1, " ") : "";
	uint64_t start = 0, end = UINT64_MAX;

	first[strcspn(first, ", ")] = '\0';

	bool ok = comma && (!*first || parse_duration(first, unit, &start)) &&
		  (!*last || parse_duration(last, unit, &end)) && start <= end;

	*from = start;
	*until = end;
	return ok;
}

/* The member is an integer of any size, and all of spoor's processors are little-endian. */
static bool store(const struct given_option *option, u64 number)
{
	memcpy(member_of(option), &number, option->handler->size);
	return true;
}

bool store_nothing(const struct given_option *option)
{
	return true;
}

bool store_constant(const struct given_option *option)
{
	return store(option, option->handler->constant);
}

bool store_text(const struct given_option *option)
{
	*(const char **)member_of(option) = option->value;
	return true;
}

bool store_word(const struct given_option *option)
{
	const char ***words = member_of(option);
	size_t *count = (size_t *)((char *)option->plan + option->handler->constant);

	ARENA_APPEND(&option->plan->arena, *words, *count, option->value);
	return true;
}

bool store_number(const struct given_option *option)
{
	const struct handler *handler = option->handler;
	u64 number;

	return read_number(option, option->value, handler->least, handler->most, &number) &&
	       store(option, number);
}

bool store_size(const struct given_option *option)
{
	const struct handler *handler = option->handler;
	u64 size;

	return read_size(option, option->value, handler->least, handler->most, &size) &&
	       store(option, size);
}

bool store_time(const struct given_option *option)
{
	uint64_t duration;

	if (parse_duration(option->value, option->handler->constant, &duration))
		return store(option, duration);
	return FAIL(option->error, "bad value '%s' for %s; give a time such as 2.5, 300us or 1s",
		    option->value, option->name);
}

bool store_choice(const struct given_option *option)
{
	int choice = read_choice(option, option->value, option->handler->choices);

	return choice >= 0 && store(option, choice);
}
