/* Names what a perf.data holds that spoor passes over. */
#pragma once

#include "file/input.h"
#include "file/perf/perf_header.h"

/* Zeroed, it has seen nothing. */
struct perf_unread {
	u64 record_types[2];
	bool has_other_types;
};

void perf_unread_note(struct perf_unread *unread, u32 record_type);
void perf_unread_warn(const struct perf_unread *unread, const struct perf_header *header,
		      const struct input_file *file);
