/* For handlers: parts of a value. Errors name the option. */
#pragma once

#include "cmd/options/handlers.h"

static inline void *member_of(const struct given_option *option)
{
	return (char *)option->plan + option->handler->offset;
}

/* As strtol() skips them. */
static inline const char *after_spaces(const char *text)
{
	return text + strspn(text, " \t\n");
}

/* Says that the text is wrong, and then the remedy. Returns false. */
bool refuse_value(const struct given_option *option, const char *text, const char *remedy, ...)
	__attribute__((format(printf, 3, 4)));

bool read_number(const struct given_option *option, const char *text, u64 least, u64 most,
		 u64 *number);
bool read_size(const struct given_option *option, const char *text, u64 least, u64 most, u64 *size);

/* Both return the index of the text among the choices, or -1, which for the second is an error. */
int find_choice(const struct given_option *option, const char *text, const char *choices);
int read_choice(const struct given_option *option, const char *text, const char *choices);

/* Returns the items, then NULL. They last as long as the plan. */
char **split_list(struct run_plan *plan, const char *list, const char *separators);

/* Takes A,B as --time does, where a bare number counts in `unit`. */
bool parse_time_range(const char *text, u64 unit, u64 *from, u64 *until);
