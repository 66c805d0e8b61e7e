/*
 * IEEE 754 arithmetic made of integer operations, as the kernel has no other. Numbers have 4 or 8
 * bytes, and are rounded to nearest. Infinities, NaNs and subnormal numbers make a result unknown.
 */
#pragma once

#include "symbol/values/term.h"

/* ARITH_ADD, ARITH_SUBTRACT, ARITH_MULTIPLY or ARITH_DIVIDE. */
const struct term *float_calculate(struct arena *arena, enum arithmetic_op op, const struct term *a,
				   const struct term *b, unsigned int size);

const struct term *float_resize(struct arena *arena, const struct term *number, unsigned int size,
				unsigned int new_size);
const struct term *float_from_integer(struct arena *arena, const struct term *integer,
				      bool is_signed, unsigned int size);
const struct term *float_to_integer(struct arena *arena, const struct term *number,
				    unsigned int size);

/* A signed integer that compares as the number does. */
const struct term *float_rank(struct arena *arena, const struct term *number, unsigned int size);
