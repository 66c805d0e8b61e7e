/* An event's backtrace, if it has one. */
#pragma once

#include "event/event.h"

/* Whole lines, to follow the event's. */
void add_stack_text(struct buffer *buffer, const struct event *event);

/* Members, each with its comma before it. */
void add_stack_json(struct buffer *buffer, const struct event *event);
