/*
 * The one arithmetic of plans, filters, DWARF expressions and print formats, for BPF and plain C.
 * Every input has a result: all wraps round at 64 bits, a division by 0 and its remainder are 0,
 * and a shift by 64 or more leaves no bit but the sign's.
 */
#pragma once

#include "abi/integers.h"

/* Operands are unsigned unless said otherwise. Comparisons give 0 or 1. */
enum arithmetic_op {
	/* Lower numbers are left to interpreters, so that one byte can hold any step's code. */
	ARITH_FIRST = 32,

	ARITH_ADD = ARITH_FIRST,
	ARITH_SUBTRACT,
	ARITH_MULTIPLY,
	ARITH_DIVIDE,
	ARITH_MODULO,
	ARITH_AND,
	ARITH_OR,
	ARITH_XOR,
	ARITH_SHIFT_LEFT,
	ARITH_SHIFT_RIGHT,
	ARITH_SHIFT_SIGNED,
	ARITH_MIN,
	ARITH_EQUAL,
	ARITH_UNEQUAL,
	ARITH_BELOW,
	ARITH_NOT_BELOW,
	ARITH_LESS,	     /* signed */
	ARITH_NOT_LESS,	     /* signed */
	ARITH_DIVIDE_SIGNED, /* rounds towards 0 */
	ARITH_MODULO_SIGNED, /* has the sign of a */
};

/* BPF has no signed division before Linux 6.6, and the processor's traps on INT64_MIN / -1. */
static inline __attribute__((always_inline)) u64 with_sign_of(u64 sign, u64 value)
{
	u64 mask = (s64)sign >> 63;

	return (value ^ mask) - mask;
}

static inline __attribute__((always_inline)) u64 arithmetic(enum arithmetic_op op, u64 a, u64 b)
{
	switch (op) {
	case ARITH_ADD:
		return a + b;
	case ARITH_SUBTRACT:
		return a - b;
	case ARITH_MULTIPLY:
		return a * b;
	case ARITH_DIVIDE:
		return b ? a / b : 0;
	case ARITH_MODULO:
		return b ? a % b : 0;
	case ARITH_AND:
		return a & b;
	case ARITH_OR:
		return a | b;
	case ARITH_XOR:
		return a ^ b;
	case ARITH_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case ARITH_SHIFT_RIGHT:
		return b < 64 ? a >> b : 0;
	case ARITH_SHIFT_SIGNED:
		return (s64)a >> (b < 64 ? b : 63);
	case ARITH_MIN:
		return a < b ? a : b;
	case ARITH_EQUAL:
		return a == b;
	case ARITH_UNEQUAL:
		return a != b;
	case ARITH_BELOW:
		return a < b;
	case ARITH_NOT_BELOW:
		return a >= b;
	case ARITH_LESS:
		return (s64)a < (s64)b;
	case ARITH_NOT_LESS:
		return (s64)a >= (s64)b;
	case ARITH_DIVIDE_SIGNED:
		return b ? with_sign_of(a ^ b, with_sign_of(a, a) / with_sign_of(b, b)) : 0;
	case ARITH_MODULO_SIGNED:
		return b ? with_sign_of(a, with_sign_of(a, a) % with_sign_of(b, b)) : 0;
	}
	return 0;
}
