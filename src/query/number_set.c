#include "query/number_set.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"

bool number_set_parse(struct number_set *set, const char *text)
{
	size_t negations = strspn(text, "!");

	number_set_free(set);
	text += negations;
	set->inverted = negations % 2 != !strcmp(text, "all");
	if (!strcmp(text, "all") || !strcmp(text, "none"))
		return true;

	char *items = copy_string(text), *rest = items;
	bool ok = true;

	for (const char *item; ok && (item = strsep(&rest, ","));) {
		uint64_t number = 0;

		if (!*item)
			continue;
		ok = parse_unsigned(item, INT_MAX, &number);
		APPEND(set->numbers, set->count, (int)number);
	}
	free(items);
	return ok && set->count;
}

bool number_set_has(const struct number_set *set, int number)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->numbers[i] == number)
			return !set->inverted;
	}
	return set->inverted && number >= 0;
}

void number_set_free(struct number_set *set)
{
	free(set->numbers);
	*set = (struct number_set){ 0 };
}
