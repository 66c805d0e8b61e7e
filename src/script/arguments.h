/* The values that a bound handler is called with. */
#pragma once

#include "script/binding.h"

struct subject {
	const struct perf_event *event;
	const struct script_value *name; /* as the language spells it */
	const struct script_fields *fields;
};

void make_arguments(struct arena *arena, const struct binding *binding,
		    const struct subject *subject, struct script_value *arguments);
