/* A writer that builds a script's value, in the shape that JSON has. */
#pragma once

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
