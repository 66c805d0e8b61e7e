/* A writer that builds a script's value, in the shape that JSON has. */
#pragma once

#include "event/event.h"
#include "event/field_writer.h"
#include "script/values.h"

struct value_builder {
	struct field_writer fields;
	struct collection *innermost;
	struct collection open[FIELD_DEPTH_LIMIT + 1];
};

/* It must not move. field_writer_free() frees it. */
void value_builder_init(struct value_builder *builder, struct arena *arena, bool paths);

/* A map of all that has been written since the last time. */
struct script_value value_builder_take(struct value_builder *builder);

/* The event as JSON has it. A call's entry has its inputs for "args", and no outcome. */
struct script_value event_value(struct value_builder *builder, const struct event *event);
