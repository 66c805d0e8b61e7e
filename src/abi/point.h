/* A hit of a point: a tracepoint, a probe, or a sampling clock. */
#pragma once

#include "abi/record.h"

/* Pieces follow. */
struct point_record {
	struct task_record task;
	u32 point; /* the id of a DEFINE_POINT */
	u32 unused;
	u64 instruction_pointer;
};

struct point_settings {
	u32 unused;
};
