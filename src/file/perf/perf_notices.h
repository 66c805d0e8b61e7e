/* The records of context switches and of throttling, as hits of points with POINT_IS_NOTICE. */
#pragma once

#include "file/perf/perf_sample.h"

#define NOTICE_VALUE_LIMIT 4

struct perf_notice {
	u32 point;
	struct perf_origin origin;
	s64 values[NOTICE_VALUE_LIMIT];
};

bool perf_record_is_notice(u32 type);

/* Defines its point unless `defined` has a bit for that. Returns false if the record is damaged. */
bool perf_notice_read(struct perf_notice *notice, const struct perf_header *header,
		      struct perf_record record, u32 *defined, struct buffer *batch);
