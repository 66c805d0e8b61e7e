#include "cmd/options/values.h"

#include "base/memory.h"
#include "base/parse.h"
#include "base/scoped.h"

bool refuse_value(const struct given_option *option, const char *text, const char *remedy, ...)
{
	char advice[256];
	va_list arguments;

	va_start(arguments, remedy);
	format_shortened(advice, sizeof(advice), remedy, arguments);
	va_end(arguments);
	return FAIL(option->error, "invalid %s argument: '%s'; %s", option->name, text, advice);
}

bool read_number(const struct given_option *option, const char *text, u64 least, u64 most,
		 u64 *number)
{
	uint64_t parsed = 0;
	bool ok = parse_unsigned(after_spaces(text), most, &parsed) && parsed >= least;

	*number = parsed;
	return ok || refuse_value(option, text, "give a number from %llu to %llu", least, most);
}

bool read_size(const struct given_option *option, const char *text, u64 least, u64 most, u64 *size)
{
	uint64_t parsed = 0;
	bool ok = parse_size(text, &parsed) && parsed >= least && parsed <= most;

	*size = parsed;
	return ok ||
	       refuse_value(option, text, "give a size from %lluk to %lluM", least / KB, most / MB);
}

int find_choice(const struct given_option *option, const char *text, const char *choices)
{
	char **words = split_list(option->plan, choices, "|");

	for (int index = 0; words[index]; index++) {
		if (!strcasecmp(text, words[index]))
			return index;
	}
	return -1;
}

int read_choice(const struct given_option *option, const char *text, const char *choices)
{
	int index = find_choice(option, text, choices);

	if (index < 0)
		refuse_value(option, text, "use one of %s", choices);
	return index;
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
	const char *text = after_spaces(option->value);
	uint64_t duration;

	if (parse_duration(text + (*text == '+'), option->handler->constant, &duration))
		return store(option, duration);
	return refuse_value(option, option->value, "give a time such as 2.5, 300us or 1s");
}

bool store_choice(const struct given_option *option)
{
	int choice = read_choice(option, option->value, option->handler->choices);

	return choice >= 0 && store(option, choice);
}
