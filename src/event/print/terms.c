/* Makes terms, with the types and conversions that C gives them. */
#include "event/print/terms.h"

#include <sys/param.h>

/* Working a term out recurses this deep. */
#define DEPTH_LIMIT 1000

const struct term *add_term(struct term_compiler *compiler, struct term term, int part_count)
{
	while (part_count--) {
		if (!term.parts[part_count])
			return NULL;
		term.depth = MAX(term.depth, term.parts[part_count]->depth + 1);
		term.is_unknown |= term.parts[part_count]->is_unknown;
	}
	if (term.depth > DEPTH_LIMIT)
		return NULL;
	if (term.kind == TERM_INTEGER || term.kind == TERM_BYTES)
		compiler->data_size = MAX(compiler->data_size, (u64)term.offset + term.size);
	return arena_copy(compiler->arena, &term, sizeof(term));
}

const struct term *constant_term(struct term_compiler *compiler, struct integer_type type,
				 u64 value)
{
	return add_term(compiler,
			(struct term){ TERM_CONSTANT, type, .constant = fit_to(type, value) }, 0);
}

static bool is_integer_size(u64 size)
{
	return size && size <= sizeof(u64) && powerof2(size);
}

const struct term *integer_term(struct term_compiler *compiler, u32 offset, u32 size,
				bool is_signed)
{
	if (!is_integer_size(size))
		return NULL;
	return add_term(compiler,
			(struct term){ TERM_INTEGER, { size, is_signed }, .offset = offset, size },
			0);
}

const struct term *as_number(struct term_compiler *compiler, const struct term *term)
{
	return term && term->kind <= TERM_CHOICE ? term : NULL;
}

const struct term *as_bytes(struct term_compiler *compiler, const struct term *term)
{
	if (!term || term->kind != TERM_INTEGER)
		return term && term->kind == TERM_BYTES ? term : NULL;
	return add_term(
		compiler,
		(struct term){ TERM_BYTES, term->type, PLACE_FIXED, term->offset, term->size }, 0);
}

const struct term *as_text(struct term_compiler *compiler, const struct term *term)
{
	if (!as_number(compiler, term))
		return term;
	if (term->kind == TERM_INTEGER && term->size != sizeof(u64))
		return as_bytes(compiler, term);
	return add_term(compiler, (struct term){ TERM_KERNEL_STRING, .parts = { term } }, 1);
}

static const struct term *operation(struct term_compiler *compiler, struct integer_type type,
				    enum arithmetic_op op, const struct term *a,
				    const struct term *b)
{
	struct term term = { TERM_OPERATION, type, .constant = op, .parts = { a, b } };

	if (a && b && a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT) {
		term.kind = TERM_CONSTANT;
		term.constant = fit_to(type, arithmetic(op, a->constant, b->constant));
	}
	return add_term(compiler, term, 2);
}

const struct term *cast_term(struct term_compiler *compiler, struct integer_type type,
			     const struct term *term)
{
	if (!as_number(compiler, term))
		return NULL;
	if (term->type.size == type.size && term->type.is_signed == type.is_signed)
		return term;
	return operation(compiler, type, ARITH_OR, term, constant_term(compiler, type, 0));
}

static struct integer_type promoted(struct integer_type type)
{
	return type.size < sizeof(s32) ? INT_TYPE : type;
}

static struct integer_type common_type(const struct term *first, const struct term *second)
{
	struct integer_type a = promoted(first->type), b = promoted(second->type);

	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct integer_type){ a.size, a.is_signed && b.is_signed };
}

const struct term *truth_term(struct term_compiler *compiler, const struct term *term)
{
	return operation(compiler, INT_TYPE, ARITH_UNEQUAL, as_number(compiler, term),
			 constant_term(compiler, INT_TYPE, 0));
}

static enum arithmetic_op signed_form(enum arithmetic_op op)
{
	switch (op) {
	case ARITH_DIVIDE:
		return ARITH_DIVIDE_SIGNED;
	case ARITH_MODULO:
		return ARITH_MODULO_SIGNED;
	case ARITH_SHIFT_RIGHT:
		return ARITH_SHIFT_SIGNED;
	case ARITH_BELOW:
		return ARITH_LESS;
	case ARITH_NOT_BELOW:
		return ARITH_NOT_LESS;
	default:
		return op;
	}
}

const struct term *binary_term(struct term_compiler *compiler, enum arithmetic_op op,
			       const struct term *a, const struct term *b)
{
	if (!as_number(compiler, a) || !as_number(compiler, b))
		return NULL;

	bool is_shift = op == ARITH_SHIFT_LEFT || op == ARITH_SHIFT_RIGHT;
	bool is_comparison = op >= ARITH_EQUAL && op <= ARITH_NOT_BELOW;
	struct integer_type type = common_type(a, is_shift ? a : b);

	/* Values are kept at 64 bits, which any other conversion leaves as they are. */
	if (type.size == sizeof(u32) && !type.is_signed) {
		a = a->type.is_signed ? cast_term(compiler, type, a) : a;
		b = b->type.is_signed ? cast_term(compiler, type, b) : b;
	}
	return operation(compiler, is_comparison ? INT_TYPE : type,
			 type.is_signed ? signed_form(op) : op, a, b);
}

const struct term *choice_term(struct term_compiler *compiler, const struct term *condition,
			       const struct term *a, const struct term *b)
{
	struct term term = { TERM_CHOICE, .parts = { as_number(compiler, condition), a, b } };

	if (!as_number(compiler, a) || !as_number(compiler, b)) {
		term.kind = TERM_TEXT_CHOICE;
		term.parts[1] = as_text(compiler, a);
		term.parts[2] = as_text(compiler, b);
		return add_term(compiler, term, 3);
	}
	term.type = common_type(a, b);
	if (term.parts[0] && condition->kind == TERM_CONSTANT && !condition->is_unknown)
		return cast_term(compiler, term.type, condition->constant ? a : b);
	return add_term(compiler, term, 3);
}

const struct term *element_term(struct term_compiler *compiler, const struct term *array,
				const struct term *index)
{
	if (!array || array->kind != TERM_BYTES || !is_integer_size(array->type.size) ||
	    !as_number(compiler, index))
		return NULL;

	u32 size = array->type.size;

	if (index->kind == TERM_CONSTANT && !index->is_unknown && array->place == PLACE_FIXED &&
	    index->constant < array->size / size)
		return integer_term(compiler, array->offset + index->constant * size, size,
				    array->type.is_signed);
	return add_term(compiler,
			(struct term){ TERM_ELEMENT, array->type, .parts = { array, index } }, 2);
}
