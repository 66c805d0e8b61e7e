/* Runs a finished plan in this process, with the interpreter that the kernel runs. */
#pragma once

#include "probe/plan/point_plan.h"

struct point_simulation {
	u64 registers[POINT_ZERO];
	u64 vectors[24][2];

	/* Returns false if a byte is unreadable. If this is NULL, it reads this process. */
	bool (*read)(void *context, void *to, size_t size, u64 address);
	void *context;

	/* A tracepoint's raw record. */
	const void *raw;
	size_t raw_size;
};

/* Returns false if the filter drops the hit. `hit` is valid until the next call. */
bool point_simulate(const struct point_plan *plan, const struct point_simulation *simulation,
		    struct point_hit *hit);
