/* The functions that scripts call to learn more of the current event. */
#pragma once

#include "output/perf/perf_view.h"
#include "script/value_builder.h"

struct services {
	struct script_services offered;
	const struct perf_event *event;		       /* or NULL */
	const char *(*call_name)(u64 abi, u64 number); /* NULL for an unknown one */
	u64 abi;
	bool paths; /* of descriptors */
	struct arena arena;
	struct value_builder builder;
	struct buffer text;
};

void services_init(struct services *services, const char *(*call_name)(u64 abi, u64 number),
		   u64 abi, bool paths);
void services_free(struct services *services);
