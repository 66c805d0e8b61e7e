/* Samples the targets while they are on a CPU. */
#pragma once

#include "capture/points/point_engine.h"

struct sampling {
	u64 period; /* in nanoseconds */
	bool skips_user;
	bool skips_kernel;
};

struct source *sampler_new(struct sampling sampling, u32 site);

/* The most samples a second that the kernel allows without dropping some. */
u64 sampler_frequency_limit(void);
