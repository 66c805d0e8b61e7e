/* The options that all readers of recordings share. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/time_units.h"
#include "cmd/run/reading.h"

enum {
	OPTION_TID = FIRST_LONG_OPTION,
	OPTION_TIME,
};

/* Numbers and ranges, with commas. */
static bool take_numbers(struct parser *parser, const char *list, u64 most, struct number_set *set)
{
	char *items = format_string("%s", list), *rest = items;
	bool ok = true;

	for (char *item; ok && (item = strsep(&rest, ", "));) {
		char *dash = most == CPU_LIMIT && *item ? strchr(item + 1, '-') : NULL;
		uint64_t first = 0, last = 0;

		if (!*item && *list)
			continue;
		if (dash)
			*dash = '\0';
		ok = take_number(parser, item, 0, most, &first) &&
		     take_number(parser, dash ? dash + 1 : item, first, most, &last);
		for (; ok && first <= last; first++)
			APPEND(set->numbers, set->count, (int)first);
	}
	free(items);
	return ok;
}

static bool take_comms(struct event_filter_options *filter, char *list)
{
	for (char *item; (item = strsep(&list, ","));)
		APPEND(filter->comms, filter->comm_count, item);
	return true;
}

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct reading_options *options = context;
	u64 from, until;

	switch (option) {
	case 'i':
		return (options->input = value);
	case 'c':
		return take_comms(&options->filter, value);
	case 'C':
		return take_numbers(parser, value, CPU_LIMIT, &options->filter.cpus);
	case OPTION_TID:
		return take_numbers(parser, value, INT_MAX, &options->filter.tids);
	default:
		options->times = value;
		return parse_time_range(value, NS_PER_MS, &from, &until) ||
		       FAIL(parser->error,
			    "bad value '%s' for --time; give the earlier and the later time, in ms from the start or with a unit, as in 200,350 or 1.5s,2s; either may be left out",
			    value);
	}
}

struct grammar reading_grammar(struct reading_options *options)
{
	static const struct option long_options[] = {
		{ "comm", required_argument, NULL, 'c' },
		{ "comms", required_argument, NULL, 'c' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "input", required_argument, NULL, 'i' },
		{ "tid", required_argument, NULL, OPTION_TID },
		{ "time", required_argument, NULL, OPTION_TIME },
		{ NULL },
	};

	return (struct grammar){ "c:C:i:", long_options, NULL, take_option, options };
}

bool parse_time_range(const char *text, u64 unit, u64 *from, u64 *until)
{
	char *first = format_string("%s", text + strspn(text, " ")), *comma = strchr(first, ',');
	const char *last = comma ? comma + 1 + strspn(comma + 1, " ") : "";
	uint64_t start = 0, end = UINT64_MAX;

	first[strcspn(first, ", ")] = '\0';

	bool ok = comma && (!*first || parse_duration(first, unit, &start)) &&
		  (!*last || parse_duration(last, unit, &end)) && start <= end;

	free(first);
	*from = start;
	*until = end;
	return ok;
}
