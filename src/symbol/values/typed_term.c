#include "symbol/values/typed_term.h"

#include "symbol/values/float_term.h"

struct typed_term typed_term_cut(struct arena *arena, struct typed_term value)
{
	value.term = value.size >= 1 && value.size <= 8
			     ? term_extend(arena, value.term, 8 * value.size,
					   value.kind == NUMBER_WITH_SIGN)
			     : NULL;
	return value;
}

struct typed_term typed_term_of(struct arena *arena, Dwarf_Die *type, const struct term *term)
{
	uint64_t encoding = entry_number(type, DW_AT_encoding, 0);
	struct typed_term value = { term, NUMBER_WITHOUT_SIGN,
				    entry_number(type, DW_AT_byte_size, 0) };

	if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
		value.kind = NUMBER_WITH_SIGN;
	else if (encoding == DW_ATE_float)
		value.kind = NUMBER_FLOATING;
	return typed_term_cut(arena, value);
}

struct typed_term typed_term_convert(struct arena *arena, struct typed_term value,
				     struct typed_term like)
{
	if (value.kind == NUMBER_FLOATING && like.kind == NUMBER_FLOATING)
		like.term = float_resize(arena, value.term, value.size, like.size);
	else if (value.kind == NUMBER_FLOATING)
		like.term = float_to_integer(arena, value.term, value.size);
	else if (like.kind == NUMBER_FLOATING)
		like.term = float_from_integer(arena, value.term, value.kind != NUMBER_WITHOUT_SIGN,
					       like.size);
	else
		like.term = value.term;
	return typed_term_cut(arena, like);
}

static const struct term *as_signed(struct arena *arena, struct typed_term value)
{
	return value.kind == NUMBER_WITH_SIGN
		       ? value.term
		       : term_extend(arena, value.term, 8 * value.size, true);
}

/* Where the width is unknown, so is a value that would be a negative int. */
static struct typed_term sign_extended(struct arena *arena, struct typed_term value)
{
	if (value.upper_half == UPPER_HALF_UNDEFINED)
		value.term = term_extend(arena, value.term, 32, true);
	else if (value.upper_half == UPPER_HALF_DOUBTFUL)
		value.term = term_select(
			arena,
			term_apply(arena, ARITH_EQUAL,
				   term_apply(arena, ARITH_SHIFT_RIGHT, value.term, 31), 1),
			NULL, value.term);
	value.upper_half = UPPER_HALF_VALID;
	return value;
}

/* A mask, or a shift of the lower half to the top, is how compilers do extend an int. */
static enum upper_half upper_half_after(unsigned int op, struct typed_term a, struct typed_term b)
{
	if (op == DW_OP_shl)
		return term_is_constant(b.term) && b.term->constant >= 32 ? UPPER_HALF_VALID
									  : a.upper_half;
	if (op == DW_OP_plus || op == DW_OP_minus || op == DW_OP_mul || op == DW_OP_xor ||
	    op == DW_OP_or)
		return a.upper_half > b.upper_half ? a.upper_half : b.upper_half;
	return UPPER_HALF_VALID;
}

struct typed_term typed_term_unary(struct arena *arena, unsigned int op, struct typed_term value)
{
	if (op == DW_OP_abs)
		value = sign_extended(arena, value);

	const struct term *zero = term_constant(arena, 0);
	const struct term *negated = term_binary(arena, ARITH_SUBTRACT, zero, value.term);
	uint64_t sign = 1ULL << ((8 * value.size - 1) & 63);

	if (op == DW_OP_not)
		value.term = term_apply(arena, ARITH_XOR, value.term, -1);
	else if (value.kind == NUMBER_FLOATING)
		value.term = op == DW_OP_neg ? term_apply(arena, ARITH_XOR, value.term, sign)
					     : term_apply(arena, ARITH_AND, value.term, ~sign);
	else if (op == DW_OP_neg)
		value.term = negated;
	else if (value.kind != NUMBER_WITHOUT_SIGN)
		value.term = term_select(arena, term_apply(arena, ARITH_AND, value.term, sign),
					 negated, value.term);
	return typed_term_cut(arena, value);
}

static bool is_comparison(unsigned int op)
{
	return op >= DW_OP_eq && op <= DW_OP_ne;
}

static const struct term *compare(struct arena *arena, unsigned int op, struct typed_term a,
				  struct typed_term b)
{
	bool swapped = op == DW_OP_gt || op == DW_OP_le;
	struct typed_term left = swapped ? b : a, right = swapped ? a : b;
	enum arithmetic_op relation = arithmetic_of_dwarf(op);

	if (op == DW_OP_eq || op == DW_OP_ne)
		return term_binary(arena, relation, a.term, b.term);
	if (a.kind == NUMBER_WITHOUT_SIGN)
		return term_binary(arena, relation == ARITH_LESS ? ARITH_BELOW : ARITH_NOT_BELOW,
				   left.term, right.term);
	return term_binary(arena, relation, as_signed(arena, left), as_signed(arena, right));
}

static const struct term *calculate(struct arena *arena, unsigned int op, struct typed_term a,
				    struct typed_term b)
{
	if (op == DW_OP_shr)
		return term_binary(arena, ARITH_SHIFT_RIGHT,
				   term_extend(arena, a.term, 8 * a.size, false), b.term);
	if (op == DW_OP_shra)
		return term_binary(arena, ARITH_SHIFT_SIGNED, as_signed(arena, a), b.term);
	if (op == DW_OP_div && a.kind != NUMBER_WITHOUT_SIGN)
		return term_binary(arena, ARITH_DIVIDE_SIGNED, as_signed(arena, a),
				   as_signed(arena, b));
	if (op == DW_OP_mod && a.kind == NUMBER_WITH_SIGN)
		return term_binary(arena, ARITH_MODULO_SIGNED, a.term, b.term);
	return term_binary(arena, op == DW_OP_div ? ARITH_DIVIDE : arithmetic_of_dwarf(op), a.term,
			   b.term);
}

static struct typed_term float_binary(struct arena *arena, unsigned int op, struct typed_term a,
				      struct typed_term b)
{
	if (a.kind != b.kind || a.size != b.size)
		a.term = NULL;
	if (is_comparison(op)) {
		a = (struct typed_term){ float_rank(arena, a.term, a.size), NUMBER_WITH_SIGN, 8 };
		b = (struct typed_term){ float_rank(arena, b.term, b.size), NUMBER_WITH_SIGN, 8 };
		return (struct typed_term){ compare(arena, op, a, b), NUMBER_GENERIC, 8 };
	}
	if (op != DW_OP_plus && op != DW_OP_minus && op != DW_OP_mul && op != DW_OP_div)
		a.term = NULL;
	a.term = float_calculate(arena, op == DW_OP_div ? ARITH_DIVIDE : arithmetic_of_dwarf(op),
				 a.term, b.term, a.size);
	return a;
}

struct typed_term typed_term_binary(struct arena *arena, unsigned int op, struct typed_term a,
				    struct typed_term b)
{
	if (a.kind == NUMBER_FLOATING || b.kind == NUMBER_FLOATING)
		return float_binary(arena, op, a, b);
	if (is_comparison(op))
		return (struct typed_term){ compare(arena, op, a, b), NUMBER_GENERIC,
					    a.kind == NUMBER_GENERIC ? a.size : 8 };

	if (op == DW_OP_div || op == DW_OP_shra)
		a = sign_extended(arena, a);
	if (op == DW_OP_div)
		b = sign_extended(arena, b);

	/* LLVM mixes types, and means the wider. */
	struct typed_term result =
		b.size > a.size && op != DW_OP_shl && op != DW_OP_shr && op != DW_OP_shra ? b : a;

	result.term = calculate(arena, op, a, b);
	result.upper_half = upper_half_after(op, a, b);
	return typed_term_cut(arena, result);
}
