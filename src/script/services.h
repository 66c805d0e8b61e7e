/* The functions that scripts call to learn more of the current event. */
#pragma once

#include "output/perf/perf_view.h"
#include "script/values.h"

struct services {
	struct script_services offered;
	const struct perf_event *event;		       /* or NULL */
	const char *(*call_name)(u64 abi, u64 number); /* NULL for an unknown one */
	u64 abi;
	struct arena arena;
};

void services_init(struct services *services, const char *(*call_name)(u64 abi, u64 number),
		   u64 abi);
void services_free(struct services *services);
