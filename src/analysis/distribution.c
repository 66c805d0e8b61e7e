#include "analysis/distribution.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

#define STEP_BITS 7
#define STEPS (1U << STEP_BITS)
#define OCTAVES (64 - STEP_BITS + 1)

/* The first octave holds all values below STEPS. */
static void count_value(struct distribution *distribution, u64 value)
{
	unsigned int octave = value < STEPS ? 0 : 64 - __builtin_clzll(value) - STEP_BITS;
	u64 **counts = &distribution->octaves[octave];

	if (!*counts)
		*counts = allocate(STEPS, sizeof(u64));
	(*counts)[(octave ? value >> (octave - 1) : value) % STEPS]++;
}

static u64 middle_of(unsigned int octave, u64 step)
{
	return octave ? ((STEPS + step) << (octave - 1)) + (1ULL << (octave - 1)) / 2 : step;
}

static void start_counting(struct distribution *distribution)
{
	distribution->octaves = allocate(OCTAVES, sizeof(u64 *));
	for (size_t i = 0; i < EXACT_VALUE_LIMIT; i++)
		count_value(distribution, distribution->values[i]);
	free(distribution->values);
	distribution->values = NULL;
}

void distribution_add(struct distribution *distribution, u64 value)
{
	u64 index = distribution->count++;

	distribution->total += value;
	distribution->least = index ? MIN(distribution->least, value) : value;
	distribution->most = MAX(distribution->most, value);
	if (index == EXACT_VALUE_LIMIT)
		start_counting(distribution);
	if (index < EXACT_VALUE_LIMIT)
		APPEND(distribution->values, index, value);
	else
		count_value(distribution, value);
}

static int by_value(const void *first, const void *second)
{
	u64 a = *(const u64 *)first, b = *(const u64 *)second;

	return (a > b) - (a < b);
}

u64 distribution_percentile(const struct distribution *distribution, unsigned int percent)
{
	u64 rank = (distribution->count * percent + 99) / 100 ?: 1, seen = 0;

	if (distribution->values) {
		qsort(distribution->values, distribution->count, sizeof(u64), by_value);
		return distribution->values[rank - 1];
	}
	for (unsigned int octave = 0; distribution->octaves && octave < OCTAVES; octave++) {
		for (u64 step = 0; distribution->octaves[octave] && step < STEPS; step++) {
			seen += distribution->octaves[octave][step];
			if (seen >= rank)
				return MAX(MIN(middle_of(octave, step), distribution->most),
					   distribution->least);
		}
	}
	return distribution->most;
}

void distribution_free(struct distribution *distribution)
{
	for (unsigned int octave = 0; distribution->octaves && octave < OCTAVES; octave++)
		free(distribution->octaves[octave]);
	free(distribution->octaves);
	free(distribution->values);
}
