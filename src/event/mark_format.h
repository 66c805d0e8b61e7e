/* printf for a format and arguments from outside, packed as in spoor/trace.h. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct packed {
	const char *next;
	const char *end;
};

/* What does not fit is dropped. There must be one spare byte after the end. */
struct bounded_text {
	char *next;
	char *end;
};

/* Returns false if it had to stop, as the arguments do not match. */
bool format_packed(struct bounded_text *out, struct packed format, struct packed arguments);

static inline bool is_one_of(char letter, const char *letters)
{
	return letter && strchr(letters, letter);
}
