#include "symbol/values/float_term.h"

#define BOTH(op, a, b) term_binary(arena, ARITH_##op, a, b)
#define WITH(op, a, b) term_apply(arena, ARITH_##op, a, b)
#define NUMBER(value) term_constant(arena, value)

#define LOW_HALF 0xffffffffULL

/* Any number's digits are aligned as a double's, which leaves this many bits above them. */
#define HEADROOM 11

struct format {
	unsigned int fraction_bits;
	uint64_t exponent_mask;
	unsigned int sign_bit;
};

/* digits * 2 ^ exponent. A lowest digit of 1 may stand for more that were dropped. */
struct unpacked {
	const struct term *negative;
	const struct term *digits;
	const struct term *exponent;
	const struct term *known;
};

static struct format format_of(unsigned int size)
{
	return size == 4 ? (struct format){ 23, 0xff, 31 } : (struct format){ 52, 0x7ff, 63 };
}

static const struct term *is_not_zero(struct arena *arena, const struct term *term)
{
	return BOTH(BELOW, NUMBER(0), term);
}

static const struct term *negated_if(struct arena *arena, const struct term *flag,
				     const struct term *term)
{
	return BOTH(ADD, BOTH(XOR, term, BOTH(SUBTRACT, NUMBER(0), flag)), flag);
}

static const struct term *magnitude_of(struct arena *arena, const struct term *bits,
				       unsigned int size)
{
	return WITH(AND, bits, (1ULL << format_of(size).sign_bit) - 1);
}

static struct unpacked unpack(struct arena *arena, const struct term *bits, unsigned int size)
{
	struct format format = format_of(size);
	const struct term *magnitude =
		magnitude_of(arena, size == 4 || size == 8 ? bits : NULL, size);
	const struct term *biased = WITH(SHIFT_RIGHT, magnitude, format.fraction_bits);
	const struct term *normal = WITH(BELOW, WITH(ADD, biased, -1), format.exponent_mask - 1);
	const struct term *fraction = WITH(AND, bits, (1ULL << format.fraction_bits) - 1);

	return (struct unpacked){
		WITH(AND, WITH(SHIFT_RIGHT, bits, format.sign_bit), 1),
		BOTH(OR, WITH(SHIFT_LEFT, fraction, 52 - format.fraction_bits),
		     WITH(SHIFT_LEFT, normal, 52)),
		WITH(ADD, biased, -(format.exponent_mask / 2 + 52)),
		BOTH(OR, normal, WITH(EQUAL, magnitude, 0)),
	};
}

static const struct term *pack(struct arena *arena, struct unpacked number, unsigned int size)
{
	struct format format = format_of(size);
	unsigned int dropped = 63 - format.fraction_bits;
	const struct term *digits = size == 4 || size == 8 ? number.digits : NULL;
	const struct term *biased = WITH(ADD, number.exponent, 63 + format.exponent_mask / 2 - 1);

	for (unsigned int step = 32; step; step /= 2) {
		const struct term *shift =
			WITH(MULTIPLY, WITH(BELOW, digits, 1ULL << (64 - step)), step);

		digits = BOTH(SHIFT_LEFT, digits, shift);
		biased = BOTH(SUBTRACT, biased, shift);
	}

	const struct term *kept = WITH(SHIFT_RIGHT, digits, dropped);
	const struct term *rest =
		BOTH(ADD, WITH(AND, digits, (1ULL << dropped) - 1), WITH(AND, kept, 1));
	const struct term *rounded =
		BOTH(ADD, kept, BOTH(BELOW, NUMBER(1ULL << (dropped - 1)), rest));

	/* The leading digit adds the 1 that the exponent still lacks. */
	const struct term *bits =
		BOTH(ADD, WITH(SHIFT_LEFT, biased, format.fraction_bits), rounded);
	const struct term *fits =
		term_select(arena, WITH(BELOW, biased, format.exponent_mask - 1), bits, NULL);

	bits = BOTH(OR, term_select(arena, digits, fits, NUMBER(0)),
		    WITH(SHIFT_LEFT, number.negative, format.sign_bit));
	return term_select(arena, number.known, bits, NULL);
}

static struct unpacked multiply(struct arena *arena, struct unpacked a, struct unpacked b)
{
	const struct term *x = WITH(SHIFT_LEFT, a.digits, HEADROOM),
			  *y = WITH(SHIFT_LEFT, b.digits, HEADROOM);
	const struct term *x_low = WITH(AND, x, LOW_HALF), *x_high = WITH(SHIFT_RIGHT, x, 32);
	const struct term *y_low = WITH(AND, y, LOW_HALF), *y_high = WITH(SHIFT_RIGHT, y, 32);
	const struct term *first = BOTH(ADD, BOTH(MULTIPLY, x_high, y_low),
					WITH(SHIFT_RIGHT, BOTH(MULTIPLY, x_low, y_low), 32));
	const struct term *second =
		BOTH(ADD, BOTH(MULTIPLY, x_low, y_high), WITH(AND, first, LOW_HALF));
	const struct term *carries =
		BOTH(ADD, WITH(SHIFT_RIGHT, first, 32), WITH(SHIFT_RIGHT, second, 32));
	const struct term *high = BOTH(ADD, BOTH(MULTIPLY, x_high, y_high), carries);

	return (struct unpacked){
		BOTH(XOR, a.negative, b.negative),
		BOTH(OR, high, is_not_zero(arena, BOTH(MULTIPLY, x, y))),
		WITH(ADD, BOTH(ADD, a.exponent, b.exponent), 64 - 2 * HEADROOM),
		BOTH(AND, a.known, b.known),
	};
}

static struct unpacked divide(struct arena *arena, struct unpacked a, struct unpacked b)
{
	const struct term *quotient = NUMBER(0), *rest = a.digits;
	const int rounds = 6, bits = 10;

	for (int i = 0; i < rounds; i++) {
		rest = WITH(SHIFT_LEFT, rest, bits);
		quotient =
			BOTH(ADD, WITH(SHIFT_LEFT, quotient, bits), BOTH(DIVIDE, rest, b.digits));
		rest = BOTH(MODULO, rest, b.digits);
	}
	return (struct unpacked){
		BOTH(XOR, a.negative, b.negative),
		BOTH(OR, quotient, is_not_zero(arena, rest)),
		WITH(ADD, BOTH(SUBTRACT, a.exponent, b.exponent), -rounds * bits),
		BOTH(AND, BOTH(AND, a.known, b.known), is_not_zero(arena, b.digits)),
	};
}

/* The first has the larger magnitude. */
static struct unpacked add(struct arena *arena, struct unpacked a, struct unpacked b)
{
	const struct term *distance = BOTH(SUBTRACT, a.exponent, b.exponent);
	const struct term *small = WITH(SHIFT_LEFT, b.digits, HEADROOM - 1);
	const struct term *aligned = BOTH(SHIFT_RIGHT, small, distance);
	const struct term *lost = BOTH(BELOW, BOTH(SHIFT_LEFT, aligned, distance), small);
	const struct term *opposed = BOTH(XOR, a.negative, b.negative);
	const struct term *sum = BOTH(ADD, WITH(SHIFT_LEFT, a.digits, HEADROOM - 1),
				      negated_if(arena, opposed, BOTH(OR, aligned, lost)));

	return (struct unpacked){
		BOTH(AND, a.negative, BOTH(OR, b.negative, is_not_zero(arena, sum))),
		sum,
		WITH(ADD, a.exponent, 1 - HEADROOM),
		BOTH(AND, a.known, b.known),
	};
}

const struct term *float_calculate(struct arena *arena, enum arithmetic_op op, const struct term *a,
				   const struct term *b, unsigned int size)
{
	const struct term *other =
		op == ARITH_SUBTRACT ? WITH(XOR, b, 1ULL << format_of(size).sign_bit) : b;
	struct unpacked result;

	if (op == ARITH_MULTIPLY || op == ARITH_DIVIDE) {
		result = (op == ARITH_DIVIDE ? divide : multiply)(arena, unpack(arena, a, size),
								  unpack(arena, b, size));
	} else {
		const struct term *swap = BOTH(
			MULTIPLY, BOTH(XOR, a, other),
			BOTH(BELOW, magnitude_of(arena, a, size), magnitude_of(arena, b, size)));

		result = add(arena, unpack(arena, BOTH(XOR, a, swap), size),
			     unpack(arena, BOTH(XOR, other, swap), size));
	}
	return term_seal(arena, a, b, pack(arena, result, size));
}

const struct term *float_resize(struct arena *arena, const struct term *number, unsigned int size,
				unsigned int new_size)
{
	if (size == new_size)
		return number;
	return term_seal(arena, number, number, pack(arena, unpack(arena, number, size), new_size));
}

const struct term *float_from_integer(struct arena *arena, const struct term *integer,
				      bool is_signed, unsigned int size)
{
	const struct term *negative = is_signed ? WITH(SHIFT_RIGHT, integer, 63) : NUMBER(0);
	struct unpacked number = { negative, negated_if(arena, negative, integer), NUMBER(0),
				   NUMBER(1) };

	return term_seal(arena, integer, integer, pack(arena, number, size));
}

const struct term *float_to_integer(struct arena *arena, const struct term *number,
				    unsigned int size)
{
	struct unpacked parts = unpack(arena, number, size);
	const struct term *whole = BOTH(SHIFT_RIGHT, WITH(SHIFT_LEFT, parts.digits, HEADROOM),
					BOTH(SUBTRACT, NUMBER(HEADROOM), parts.exponent));
	const struct term *fits = BOTH(AND, parts.known, WITH(LESS, parts.exponent, HEADROOM));

	return term_seal(arena, number, number,
			 term_select(arena, fits, negated_if(arena, parts.negative, whole), NULL));
}

const struct term *float_rank(struct arena *arena, const struct term *number, unsigned int size)
{
	struct unpacked parts = unpack(arena, number, size);

	return term_select(arena, parts.known,
			   negated_if(arena, parts.negative, magnitude_of(arena, number, size)),
			   NULL);
}
