/* Runs a finished plan in this process, with the interpreter that the kernel runs. */
#pragma once

#include "probe/plan/point_plan.h"

struct point_simulation {
	u64 registers[POINT_ZERO];
	u64 vectors[64]; /* as the kernel saves them */

	/* Returns false if a byte is unreadable. If this is NULL, it reads this process. */
	bool (*read)(void *context, void *to, size_t size, u64 address);
	void *context;

	/* A tracepoint's raw record. */
	const void *raw;
	size_t raw_size;
};

/* Returns false if the filter drops the hit. `hit` points into `data`. */
bool point_simulate(const struct point_plan *plan, const struct point_simulation *simulation,
		    u8 data[POINT_DATA_REACH], struct point_hit *hit);
