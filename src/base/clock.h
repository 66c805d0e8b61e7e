#pragma once

#include <stdint.h>
#include <time.h>

#include "base/time_units.h"

static inline int64_t nanoseconds_of(struct timespec time)
{
	return (int64_t)(time.tv_sec * NS_PER_SECOND + time.tv_nsec);
}

static inline int64_t read_nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return nanoseconds_of(now);
}
