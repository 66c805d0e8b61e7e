/* What the unit tests share: a check that ends the test, and seeded random numbers. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(int holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s failed\n", file, line, condition);
	exit(1);
}

static uint64_t random_state = 1;

/* SplitMix64. */
static inline uint64_t random_bits(void)
{
	uint64_t bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline uint64_t random_below(uint64_t limit)
{
	return random_bits() % limit;
}
