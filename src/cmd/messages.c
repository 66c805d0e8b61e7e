#include "cmd/messages.h"

#include <stdio.h>

#include "base/program_name.h"

bool report_error(const struct error *error)
{
	fprintf(stderr, "%s: %s\n", program_name(), error->message);
	return false;
}

void print_message(const char *format, ...)
{
	struct error raw, safe;
	va_list arguments;

	va_start(arguments, format);
	format_shortened(raw.message, sizeof(raw.message), format, arguments);
	va_end(arguments);
	error_set(&safe, "%s", raw.message);
	report_error(&safe);
}
