#include "base/wide_float.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EXPONENT_MASK 0x7fff
#define EXPONENT_BIAS 16383
#define HIGH_FRACTION_BITS 48

/* `top` is the sign and the exponent. The significand is below 2. */
static long double assemble(uint16_t top, long double significand)
{
	int exponent = top & EXPONENT_MASK;
	long double size = significand == 1 ? INFINITY : NAN;

	if (exponent != EXPONENT_MASK)
		size = ldexpl(significand, (exponent ?: 1) - EXPONENT_BIAS);
	return top > EXPONENT_MASK ? -size : size;
}

long double from_x87_extended(const void *bytes)
{
	uint64_t significand;
	uint16_t top;

	memcpy(&significand, bytes, sizeof(significand));
	memcpy(&top, (const char *)bytes + sizeof(significand), sizeof(top));
	if (top & EXPONENT_MASK && !(significand >> 63))
		return -NAN;
	return assemble(top, significand * 0x1p-63L);
}

long double from_binary128(const void *bytes)
{
	uint64_t words[2];

	memcpy(words, bytes, sizeof(words));

	uint16_t top = words[1] >> HIGH_FRACTION_BITS;
	uint64_t high = words[1] & ((1ULL << HIGH_FRACTION_BITS) - 1);
	bool is_normal = top & EXPONENT_MASK;

	/* A fraction too small for this machine's long double still makes it a NaN. */
	if ((top & EXPONENT_MASK) == EXPONENT_MASK)
		return assemble(top, !high && !words[0]);
	return assemble(top, is_normal + high * 0x1p-48L + words[0] * 0x1p-112L);
}
