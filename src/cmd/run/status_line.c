#include "cmd/run/status_line.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/time_units.h"
#include "capture/clock.h"

#define FIRST_DELAY (400 * NS_PER_MS)
#define INTERVAL (200 * NS_PER_MS)

void status_line_init(struct status_line *line, bool wanted)
{
	*line = (struct status_line){ wanted && isatty(STDERR_FILENO) ? clock_now() + FIRST_DELAY
								      : 0 };
}

static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* The cursor stays at the start, so that a program's own output overwrites the line. */
void status_line_show(struct status_line *line, const char *format, ...)
{
	char text[80];
	va_list arguments;

	if (!line->due || clock_now() < line->due)
		return;
	line->due = clock_now() + INTERVAL;
	if (is_in_background())
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "\r%s\033[K\r", text);
	line->shown = true;
}

void status_line_clear(struct status_line *line)
{
	if (line->shown)
		fputs("\r\033[K", stderr);
	line->shown = false;
}

struct size_text size_text(u64 bytes)
{
	static const char units[] = "kMGT";
	double amount = (double)bytes / 1000;
	const char *unit = units;
	struct size_text size;

	for (; amount >= 1000 && unit[1]; unit++)
		amount /= 1000;
	snprintf(size.text, sizeof(size.text), "%.1f %cB", amount, *unit);
	return size;
}
