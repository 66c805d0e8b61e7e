#include "symbol/values/term.h"

#include <dwarf.h>
#include <sys/param.h>

#include "base/memory.h"

#define DEPTH_LIMIT 600
#define SHORT_DEPTH 10 /* terms share their parts, so a walk can take exponential time */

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
	if (number == NO_REGISTER || lane > (number >= FIRST_VECTOR))
		return NULL;
	return keep(arena, (struct term){ TERM_REGISTER, .size = lane, .constant = number });
}

const struct term *term_load(struct arena *arena, const struct term *address, unsigned int size)
{
	if (!address || size < 1 || size > 8)
		return NULL;
	return keep(arena, (struct term){ TERM_LOAD, .size = size, .a = address });
}

const struct term *term_at_entry(struct arena *arena, const struct term *term)
{
	if (!term || term_is_constant(term))
		return term;
	return keep(arena, (struct term){ TERM_AT_ENTRY, .a = term });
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

const struct term *term_binary(struct arena *arena, enum arithmetic_op op, const struct term *a,
			       const struct term *b)
{
	if (!a || !b)
		return NULL;
	if (term_is_constant(a) && term_is_constant(b))
		return term_constant(arena, arithmetic(op, a->constant, b->constant));
	if (term_is_constant(b) && !b->constant &&
	    (op == ARITH_ADD || op == ARITH_SHIFT_LEFT || op == ARITH_SHIFT_RIGHT))
		return a;
	return keep(arena, (struct term){ op, .a = a, .b = b });
}

const struct term *term_apply(struct arena *arena, enum arithmetic_op op, const struct term *a,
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
		return term_apply(arena, ARITH_AND, term, (1ULL << bits) - 1);
	term = term_apply(arena, ARITH_SHIFT_LEFT, term, 64 - bits);
	return term_apply(arena, ARITH_SHIFT_SIGNED, term, 64 - bits);
}

register_set registers_in(const struct term *term)
{
	if (!term || term->op == TERM_AT_ENTRY || term->depth > SHORT_DEPTH)
		return 0;
	if (term->op == TERM_REGISTER)
		return REGISTER_BIT(term->constant);
	return registers_in(term->a) | registers_in(term->b) | registers_in(term->c);
}

int64_t stack_offset_in(const struct term *term)
{
	int64_t offset = 0;

	for (; term && term->op != TERM_REGISTER; term = term->a)
		offset = term->op == ARITH_ADD && term_is_constant(term->b)
				 ? offset + (int64_t)term->b->constant
				 : 0;
	return term && term->constant == STACK_POINTER ? offset : -1;
}

enum arithmetic_op arithmetic_of_dwarf(unsigned int atom)
{
	static const uint8_t ops[] = {
		[DW_OP_plus] = ARITH_ADD,
		[DW_OP_minus] = ARITH_SUBTRACT,
		[DW_OP_mul] = ARITH_MULTIPLY,
		[DW_OP_div] = ARITH_DIVIDE_SIGNED,
		[DW_OP_mod] = ARITH_MODULO,
		[DW_OP_and] = ARITH_AND,
		[DW_OP_or] = ARITH_OR,
		[DW_OP_xor] = ARITH_XOR,
		[DW_OP_shl] = ARITH_SHIFT_LEFT,
		[DW_OP_shr] = ARITH_SHIFT_RIGHT,
		[DW_OP_shra] = ARITH_SHIFT_SIGNED,
		[DW_OP_eq] = ARITH_EQUAL,
		[DW_OP_ne] = ARITH_UNEQUAL,
		[DW_OP_lt] = ARITH_LESS,
		[DW_OP_gt] = ARITH_LESS,
		[DW_OP_ge] = ARITH_NOT_LESS,
		[DW_OP_le] = ARITH_NOT_LESS,
	};

	return atom < ARRAY_SIZE(ops) ? ops[atom] : 0;
}
