/* Tells the user something at once, although stderr may be blocked by the trace itself. */
#pragma once

#include <stdbool.h>

/* If stderr has the trace and is no terminal, a notice would break a line of it. */
void notices_init(bool stderr_has_trace);

/* Whether they go to a terminal: stderr, or else the controlling one. */
bool notices_reach_terminal(void);

/* Adds "spoor: " and a newline, and never waits. Returns false if there is nowhere to say it. */
bool give_notice(const char *text);
