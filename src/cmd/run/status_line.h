/* A line on the terminal that is rewritten while long work goes on. */
#pragma once

#include "abi/integers.h"

struct status_line {
	u64 due; /* 0 if it is never shown */
	bool shown;
};

/* It is shown only if it is wanted, stderr is a terminal, and the work lasts. */
void status_line_init(struct status_line *line, bool wanted);
void status_line_show(struct status_line *line, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void status_line_clear(struct status_line *line);

struct size_text {
	char text[24];
};

/* Such as "1.2 MB". */
struct size_text size_text(u64 bytes);
