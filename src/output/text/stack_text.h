#pragma once

#include "output/stack_cache.h"

/* The event's backtrace, if it has one: whole lines, to follow its own. */
void add_stack_text(struct buffer *buffer, struct stack_cache *cache, const struct event *event);
