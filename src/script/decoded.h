/* An event as spoor's own outputs have it, for handlers that perf's interface gives registers. */
#pragma once

#include "base/buffer.h"
#include "event/event.h"
#include "script/value_builder.h"

/* In the shape of JSON. A call's entry has its inputs for "args", and no outcome. */
struct script_value decoded_event(struct value_builder *builder, const struct event *event);

/* Whether add_decoded_text() says more than the fields of perf's form do. */
bool event_needs_decoding(const struct event *event);

/*
 * NAME=VALUE, ... in strace's notation: a call's inputs at its entry, and at its end its result,
 * after its arguments if some are outputs.
 */
void add_decoded_text(struct buffer *buffer, const struct event *event, bool paths);
