/* Lines of spoor's own on stderr. Control characters, as in names from outside, become '?'. */
#pragma once

#include "base/error.h"

/* Returns false. */
bool report_error(const struct error *error);

/* Reports the error unless all is well. */
static inline int exit_status(bool ok, const struct error *error)
{
	return !ok && !report_error(error);
}

/* Adds the program's name and a newline. */
void print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
