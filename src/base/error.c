#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void format_shortened(char *text, size_t room, const char *format, va_list arguments)
{
	char *whole;
	int size = vasprintf(&whole, format, arguments), half = (int)(room - sizeof("...")) / 2;

	if (size < 0) {
		snprintf(text, room, "%s", format);
		return;
	}
	if ((size_t)size < room)
		memcpy(text, whole, size + 1);
	else
		snprintf(text, room, "%.*s...%s", half, whole, whole + size - half);
	free(whole);
}

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	format_shortened(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	/* Messages quote names from outside, which must not reach a terminal as commands. */
	for (char *c = error->message; *c; c++) {
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	}
}
