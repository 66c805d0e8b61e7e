#include "output/perf/perf_columns.h"

#include <string.h>

#include "base/memory.h"

/* In the order of their bits. */
#define NAMES "comm,pid,tid,cpu,time,period,event,trace,addr,ip,sym,symoff,dso,srcline"

static u32 column_named(const char *name, size_t size)
{
	u32 bit = 1;

	for (const char *known = NAMES; *known; bit <<= 1) {
		size_t known_size = strcspn(known, ",");

		if (known_size == size && !strncmp(known, name, size))
			return bit;
		known += known_size + !!known[known_size];
	}
	return 0;
}

static bool parse_list(struct column_choice *choice, const char *list, struct error *error)
{
	bool relative = *list == '+' || *list == '-';

	if (!relative)
		*choice = (struct column_choice){ .replaces = true };
	for (const char *next = list; *next; next += strspn(next, ", ")) {
		bool removes = *next == '-', has_sign = removes || *next == '+';
		const char *name = next + has_sign;
		size_t size = strcspn(name, ", ");
		u32 column = column_named(name, size);

		if (!column)
			return FAIL(error, "-F has no field '%.*s'; choose among " NAMES, (int)size,
				    name);
		if (has_sign != relative)
			return FAIL(error,
				    "-F %s mixes two forms; give every field a + or -, or none",
				    list);
		choice->added = removes ? choice->added & ~column : choice->added | column;
		choice->removed = removes ? choice->removed | column : choice->removed & ~column;
		next = name + size;
	}
	return true;
}

bool perf_columns_parse(struct perf_columns *columns, const char *text, struct error *error)
{
	const char *colon = strchr(text, ':');

	if (!colon)
		return parse_list(&columns->of_tracepoints, text, error) &&
		       parse_list(&columns->of_samples, text, error);
	if (!strncmp(text, "trace:", strlen("trace:")))
		return parse_list(&columns->of_tracepoints, colon + 1, error);
	if (!strncmp(text, "sw:", strlen("sw:")) || !strncmp(text, "hw:", strlen("hw:")))
		return parse_list(&columns->of_samples, colon + 1, error);
	return FAIL(error, "-F has no event type '%.*s'; use trace, sw or hw", (int)(colon - text),
		    text);
}
