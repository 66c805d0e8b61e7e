/* Samples the targets while they are on a CPU. */
#pragma once

#include "capture/point_engine.h"

/* `period` is in nanoseconds. */
struct source *sampler_new(u64 period, u32 site);

/* The most samples a second that the kernel allows without dropping some. */
u64 sampler_frequency_limit(void);
