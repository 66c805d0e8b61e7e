/* Durations and their percentiles, in bounded memory. A zeroed distribution is empty. */
#pragma once

#include "abi/integers.h"

/* Beyond this many values, percentiles are within 0.4% of the truth. */
#define EXACT_VALUE_LIMIT 1024

struct distribution {
	u64 count;
	u64 total;
	u64 least;
	u64 most;
	u64 *values;   /* while there are few */
	u64 **octaves; /* then counts, for each power of two that has occurred */
};

void distribution_add(struct distribution *distribution, u64 value);

/* The least value that this percentage of all do not exceed; 0 if it is empty. */
u64 distribution_percentile(const struct distribution *distribution, unsigned int percent);

void distribution_free(struct distribution *distribution);
