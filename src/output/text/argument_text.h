/* An event's arguments with their names, in strace's notation. */
#pragma once

#include "base/buffer.h"
#include "event/event.h"

/*
 * NAME=VALUE, ...: a call's inputs at its entry; at its end the result, after the arguments if some
 * are outputs.
 */
void add_argument_text(struct buffer *buffer, const struct event *event, bool paths);
