/* Each operator agrees with C where C defines it, and has the documented result elsewhere. */
#include "abi/arithmetic.h"

#include "base/memory.h"
#include "check.h"

#define SIGN (1ULL << 63)

static void check_pair(u64 a, u64 b)
{
	__int128 left = (s64)a, right = (s64)b;
	unsigned int shift = b < 64 ? b : 64;

	CHECK(arithmetic(ARITH_ADD, a, b) == a + b);
	CHECK(arithmetic(ARITH_SUBTRACT, a, b) == a - b);
	CHECK(arithmetic(ARITH_MULTIPLY, a, b) == a * b);
	CHECK(arithmetic(ARITH_DIVIDE, a, b) == (b ? a / b : 0));
	CHECK(arithmetic(ARITH_MODULO, a, b) == (b ? a % b : 0));
	CHECK(arithmetic(ARITH_DIVIDE_SIGNED, a, b) == (u64)(b ? left / right : 0));
	CHECK(arithmetic(ARITH_MODULO_SIGNED, a, b) == (u64)(b ? left % right : 0));
	CHECK(arithmetic(ARITH_AND, a, b) == (a & b));
	CHECK(arithmetic(ARITH_OR, a, b) == (a | b));
	CHECK(arithmetic(ARITH_XOR, a, b) == (a ^ b));
	CHECK(arithmetic(ARITH_SHIFT_LEFT, a, b) == (u64)((unsigned __int128)a << shift));
	CHECK(arithmetic(ARITH_SHIFT_RIGHT, a, b) == (u64)((unsigned __int128)a >> shift));
	CHECK(arithmetic(ARITH_SHIFT_SIGNED, a, b) == (u64)(left >> shift));
	CHECK(arithmetic(ARITH_MIN, a, b) == (a < b ? a : b));
	CHECK(arithmetic(ARITH_EQUAL, a, b) == (a == b));
	CHECK(arithmetic(ARITH_UNEQUAL, a, b) == (a != b));
	CHECK(arithmetic(ARITH_BELOW, a, b) == (a < b));
	CHECK(arithmetic(ARITH_NOT_BELOW, a, b) == (a >= b));
	CHECK(arithmetic(ARITH_LESS, a, b) == (left < right));
	CHECK(arithmetic(ARITH_NOT_LESS, a, b) == (left >= right));
}

int main(void)
{
	static const u64 values[] = { 0,	  1,	    2,	  7,	    63,	   64,	  65,
				      1ULL << 32, SIGN - 1, SIGN, SIGN + 1, -7ULL, -2ULL, -1ULL };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(values); j++)
			check_pair(values[i], values[j]);
	}
	CHECK(arithmetic(ARITH_SHIFT_LEFT, 1, 64) == 0);
	CHECK(arithmetic(ARITH_DIVIDE_SIGNED, SIGN, -1ULL) == SIGN);
	CHECK(arithmetic(ARITH_MODULO_SIGNED, -7ULL, 2) == -1ULL);
	return 0;
}
