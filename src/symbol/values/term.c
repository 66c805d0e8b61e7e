#include "symbol/values/term.h"

#include <sys/param.h>

#define DEPTH_LIMIT 600

static unsigned int depth_of(const struct term *term)
{
	return term ? term->depth : 0;
}

static const struct term *keep(struct arena *arena, struct term term)
{
	term.depth = 1 + MAX(depth_of(term.a), MAX(depth_of(term.b), depth_of(term.c)));
	if (term.depth > DEPTH_LIMIT)
		return NULL;

	struct term *kept = arena_allocate(arena, 1, sizeof(*kept));

	*kept = term;
	return kept;
}

const struct term *term_leaf(struct arena *arena, enum term_op op, uint64_t constant)
{
	return keep(arena, (struct term){ op, .constant = constant });
}

const struct term *term_constant(struct arena *arena, uint64_t value)
{
	return term_leaf(arena, TERM_CONSTANT, value);
}

const struct term *term_register(struct arena *arena, unsigned int number, unsigned int lane)
{
	bool is_vector = (number >= MACHINE_XMM0 && number <= MACHINE_ST7) ||
			 (number >= MACHINE_V0 && number <= MACHINE_V31);
	bool is_general = number <= MACHINE_RIP || number == MACHINE_FLAGS ||
			  (number >= MACHINE_X0 && number <= MACHINE_X30);

	if (is_vector && lane < 2)
		return keep(arena, (struct term){ TERM_VECTOR, .size = lane,
						  .constant = number - MACHINE_XMM0 });
	if (lane || !is_general)
		return NULL;
	return term_leaf(arena, TERM_REGISTER, number);
}

const struct term *term_load(struct arena *arena, const struct term *address, unsigned int size)
{
	if (!address || size < 1 || size > 8)
		return NULL;
	return keep(arena, (struct term){ TERM_LOAD, .size = size, .a = address });
}

const struct term *term_select(struct arena *arena, const struct term *condition,
			       const struct term *if_true, const struct term *if_false)
{
	if (!condition || (!if_true && !if_false))
		return NULL;
	if (term_is_constant(condition))
		return condition->constant ? if_true : if_false;
	if (if_true == if_false)
		return if_true;
	return keep(arena,
		    (struct term){ TERM_SELECT, .a = condition, .b = if_true, .c = if_false });
}

const struct term *term_seal(struct arena *arena, const struct term *a, const struct term *b,
			     const struct term *result)
{
	return a && b && result
		       ? keep(arena, (struct term){ TERM_SEAL, .a = a, .b = b, .c = result })
		       : NULL;
}

/* Only what finding an element or a piece needs; plans fold the rest. */
static bool fold(enum term_op op, uint64_t a, uint64_t b, uint64_t *result)
{
	switch (op) {
	case TERM_ADD:
		*result = a + b;
		return true;
	case TERM_MULTIPLY:
		*result = a * b;
		return true;
	case TERM_AND:
		*result = a & b;
		return true;
	case TERM_SHIFT_LEFT:
		*result = b < 64 ? a << b : 0;
		return true;
	case TERM_SHIFT_RIGHT:
		*result = b < 64 ? a >> b : 0;
		return true;
	case TERM_SHIFT_SIGNED:
		*result = (int64_t)a >> MIN(b, 63);
		return true;
	default:
		return false;
	}
}

const struct term *term_binary(struct arena *arena, enum term_op op, const struct term *a,
			       const struct term *b)
{
	uint64_t folded;

	if (!a || !b)
		return NULL;
	if (term_is_constant(a) && term_is_constant(b) &&
	    fold(op, a->constant, b->constant, &folded))
		return term_constant(arena, folded);
	if (term_is_constant(b) && !b->constant &&
	    (op == TERM_ADD || op == TERM_SHIFT_LEFT || op == TERM_SHIFT_RIGHT))
		return a;
	return keep(arena, (struct term){ op, .a = a, .b = b });
}

const struct term *term_apply(struct arena *arena, enum term_op op, const struct term *a,
			      uint64_t b)
{
	return term_binary(arena, op, a, term_constant(arena, b));
}

const struct term *term_extend(struct arena *arena, const struct term *term, unsigned int bits,
			       bool is_signed)
{
	if (!term || bits >= 64 || (!is_signed && term->op == TERM_LOAD && 8 * term->size <= bits))
		return term;
	if (!is_signed)
		return term_apply(arena, TERM_AND, term, (1ULL << bits) - 1);
	term = term_apply(arena, TERM_SHIFT_LEFT, term, 64 - bits);
	return term_apply(arena, TERM_SHIFT_SIGNED, term, 64 - bits);
}
