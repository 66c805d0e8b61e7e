/* Reads what a program said: a message, an end of a span, or a counter's value. */
#pragma once

#include "abi/mark.h"
#include "event/event.h"

struct mark {
	enum mark_kind kind; /* only messages and counters get past spans_new() */
	bool cut;
	bool unreadable; /* the text stops at memory that could not be read */

	/* Of a counter. `value` is always set; `integer` is exact where a double may not be. */
	bool is_integer;
	s64 integer;
	double value;

	/* The message without its final newline, or the name. Any bytes, with a NUL after them. */
	size_t size;
	char text[MARK_TEXT_LIMIT + 1];
};

/* These take an EVENT_MARK. The first is cheap; the second formats the text. */
enum mark_kind mark_kind_of(const struct event *event);
void mark_read(const struct event *event, struct mark *mark);
