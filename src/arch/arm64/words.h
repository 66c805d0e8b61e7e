/* Each instruction is one aligned word. */
#pragma once

#include "symbol/elf/binary.h"

static inline uint32_t bits(uint32_t word, unsigned int low, unsigned int count)
{
	return word >> low & ((1U << count) - 1);
}

static inline int64_t signed_bits(uint32_t word, unsigned int low, unsigned int count)
{
	return (int32_t)(word << (32 - low - count)) >> (32 - count);
}

/* 0, which is no instruction, if there is none. */
static inline uint32_t word_at(const struct binary *binary, uint64_t address)
{
	uint32_t word = 0;

	if (address % sizeof(word) == 0)
		binary_read(binary, address, &word, sizeof(word));
	return word;
}
