#include "base/parse.h"
#include "base/time_units.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Returns what follows the digits, or NULL. */
static const char *parse_digits(const char *text, uint64_t *value)
{
	char *rest;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &rest, 10);
	return errno ? NULL : rest;
}

bool parse_unsigned(const char *text, uint64_t limit, uint64_t *value)
{
	const char *rest = parse_digits(text + (*text == '+'), value);

	return rest && !*rest && *value <= limit;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "kmg";
	const char *rest = parse_digits(text, bytes);

	if (!rest || !*rest)
		return rest;

	const char *unit = strchr(units, tolower((unsigned char)*rest));

	if (!unit || (rest[1] && strcasecmp(rest + 1, "b") != 0 && strcasecmp(rest + 1, "ib") != 0))
		return false;
	return !__builtin_mul_overflow(*bytes, 1024ULL << 10 * (unit - units), bytes);
}

bool parse_duration(const char *text, uint64_t default_unit, uint64_t *nanoseconds)
{
	const struct {
		const char *name;
		uint64_t size;
	} units[] = {
		{ "", default_unit }, { "s", NS_PER_SECOND },
		{ "ms", NS_PER_MS },  { "us", NS_PER_US },
		{ "ns", 1 },
	};
	char *rest;
	double value = strtod(text, &rest);

	if (rest == text || strpbrk(text, "xX") || !(isdigit((unsigned char)*text) || *text == '.'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double scaled = value * (double)units[i].size + 0.5;

		if (!strcmp(rest, units[i].name) && scaled < (double)INT64_MAX) {
			*nanoseconds = (uint64_t)scaled;
			return true;
		}
	}
	return false;
}
