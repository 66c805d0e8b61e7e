#pragma once

#include "cmd/run/reading.h"

/* Counts what -e has left out as not recorded, so that none of it is taken for zero. */
static inline struct trace_info chosen_info(const struct trace_info *info,
					    const struct reading_options *options)
{
	const struct call_set *calls = &options->shown->catalog.traced;
	struct trace_info chosen = *info;

	chosen.has_faults &= options->filter.faults;
	if (options->filter.calls) {
		chosen.has_calls &= memchr(calls, true, sizeof(*calls)) != NULL;
		chosen.has_all_calls &= !memchr(calls, false, URING_FIRST_SLOT);
	}
	return chosen;
}
