/* The rule that tells a compression bomb from real data. docs/limits.md states it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A file of any size may unpack to this much. */
#define FREE_EXPANSION (128ULL << 20)

/* The size below which a file may not unpack to so many bytes. */
static inline uint64_t least_packed_size(uint64_t unpacked, uint64_t ratio)
{
	return unpacked > FREE_EXPANSION ? (unpacked - FREE_EXPANSION) / ratio : 0;
}
