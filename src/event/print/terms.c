/* Makes terms of the expressions that libtraceevent has parsed. */
#include "event/print/terms.h"

#include <ctype.h>
#include <event-parse.h>
#include <stdlib.h>
#include <sys/param.h>

#include "abi/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"

/* Returns NULL if one of the first `part_count` parts is. */
static struct term *add_term(struct term_compiler *compiler, struct term term, int part_count)
{
	while (part_count--) {
		if (!term.parts[part_count])
			return NULL;
	}
	compiler->data_size = MAX(compiler->data_size, (u64)term.offset + term.size);
	return arena_copy(compiler->arena, &term, sizeof(term));
}

static const char *keep_text(struct term_compiler *compiler, const char *text)
{
	return arena_format(compiler->arena, "%s", text ?: "");
}

static const struct term *constant_term(struct term_compiler *compiler, u64 value)
{
	return add_term(compiler, (struct term){ TERM_CONSTANT, .constant = value }, 0);
}

static const struct term *operation(struct term_compiler *compiler, enum arithmetic_op op,
				    const struct term *a, const struct term *b)
{
	if (a && b && a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT)
		return constant_term(compiler, arithmetic(op, a->constant, b->constant));
	return add_term(compiler,
			(struct term){ TERM_OPERATION, .constant = op, .parts = { a, b } }, 2);
}

static bool is_integer_size(u64 size)
{
	return size && size <= sizeof(u64) && powerof2(size);
}

static const struct term *integer_term(struct term_compiler *compiler, u64 offset, u64 size)
{
	if (offset > POINT_DATA_LIMIT || !is_integer_size(size))
		return NULL;
	return add_term(compiler, (struct term){ TERM_INTEGER, .offset = offset, size }, 0);
}

static const struct tep_format_field *field_of(struct term_compiler *compiler,
					       const struct tep_print_arg *argument)
{
	switch (argument ? argument->type : TEP_PRINT_NULL) {
	case TEP_PRINT_TYPE:
		return field_of(compiler, argument->typecast.item);
	case TEP_PRINT_FIELD:
		return tep_find_any_field(compiler->event, argument->field.name);
	case TEP_PRINT_STRING:
		return tep_find_any_field(compiler->event, argument->string.string);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return tep_find_any_field(compiler->event, argument->bitmask.bitmask);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return argument->dynarray.field;
	default:
		return NULL;
	}
}

const struct term *bytes_term(struct term_compiler *compiler, const struct tep_print_arg *argument)
{
	const struct tep_format_field *field = field_of(compiler, argument);

	if (!field || field->offset < 0 || field->size < 0)
		return NULL;
	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return add_term(
			compiler,
			(struct term){ TERM_BYTES, PLACE_FIXED, field->offset, field->size }, 0);
	return add_term(compiler,
			(struct term){ TERM_BYTES,
				       field->flags & TEP_FIELD_IS_RELATIVE ? PLACE_REL_LOC
									    : PLACE_DATA_LOC,
				       field->offset, sizeof(u32) },
			0);
}

/* That of an integer type's name, which may go on with a star; 0 if it is unknown. */
static u32 size_of_type(const char *type, bool is_pointer)
{
	static const struct value_name sizes[] = {
		{ "u8", 1 },  { "s8", 1 },    { "char", 1 }, { "u16", 2 },
		{ "s16", 2 }, { "short", 2 }, { "u32", 4 },  { "s32", 4 },
		{ "int", 4 }, { "u64", 8 },   { "s64", 8 },  { "long", 8 },
	};

	type = after_prefix(type, "unsigned ") ?: type;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const char *rest = after_prefix(type, sizes[i].name);

		if (rest && !strcmp(rest, is_pointer ? " *" : ""))
			return sizes[i].value;
	}
	return 0;
}

static const struct term *element_term(struct term_compiler *compiler,
				       const struct tep_print_arg_op *op)
{
	const struct tep_format_field *array = field_of(compiler, op->left);
	u32 size = op->left->type == TEP_PRINT_TYPE ? size_of_type(op->left->typecast.type, true)
		   : array && array->flags & TEP_FIELD_IS_ARRAY ? array->elementsize
								: 0;
	const struct term *index = number_term(compiler, op->right);

	if (!array || !(array->flags & TEP_FIELD_IS_ARRAY) || !is_integer_size(size) || !index)
		return NULL;
	if (index->kind == TERM_CONSTANT && !(array->flags & TEP_FIELD_IS_DYNAMIC) &&
	    index->constant < (u32)array->size / size)
		return integer_term(compiler, array->offset + index->constant * size, size);
	return add_term(compiler,
			(struct term){ TERM_ELEMENT, .size = size,
				       .parts = { bytes_term(compiler, op->left), index } },
			2);
}

/* As in perf's text, no sign is extended, and a value of an unknown type is left alone. */
static const struct term *cast_term(struct term_compiler *compiler,
				    const struct tep_print_arg_typecast *cast)
{
	const struct term *item = number_term(compiler, cast->item);
	u32 bits = 8 * size_of_type(cast->type, false) % 64;

	return bits ? operation(compiler, ARITH_AND, item,
				constant_term(compiler, (1ULL << bits) - 1))
		    : item;
}

static const struct term *choice_term(struct term_compiler *compiler,
				      const struct tep_print_arg_op *op, term_maker *make)
{
	if (strcmp(op->op, "?") != 0 || !op->right || op->right->type != TEP_PRINT_OP ||
	    strcmp(op->right->op.op, ":") != 0)
		return NULL;
	return add_term(
		compiler,
		(struct term){ TERM_CHOICE, .parts = { number_term(compiler, op->left),
						       make(compiler, op->right->op.left),
						       make(compiler, op->right->op.right) } },
		3);
}

static const struct term *truth_of(struct term_compiler *compiler, const struct term *term)
{
	return operation(compiler, ARITH_UNEQUAL, term, constant_term(compiler, 0));
}

/* An operator with one operand has 0 on its left. */
static const struct term *operator_term(struct term_compiler *compiler,
					const struct tep_print_arg_op *op)
{
	static const struct value_name operators[] = {
		{ "+", ARITH_ADD },	     { "-", ARITH_SUBTRACT },	{ "*", ARITH_MULTIPLY },
		{ "/", ARITH_DIVIDE },	     { "%", ARITH_MODULO },	{ "&", ARITH_AND },
		{ "|", ARITH_OR },	     { "^", ARITH_XOR },	{ "<<", ARITH_SHIFT_LEFT },
		{ ">>", ARITH_SHIFT_RIGHT }, { "==", ARITH_EQUAL },	{ "!=", ARITH_UNEQUAL },
		{ "<", ARITH_BELOW },	     { ">=", ARITH_NOT_BELOW }, { ">", ARITH_BELOW },
		{ "<=", ARITH_NOT_BELOW },   { "&&", ARITH_AND },	{ "||", ARITH_OR },
		{ "!", ARITH_EQUAL },	     { "~", ARITH_XOR },
	};
	const char *sign = op->op;

	if (*sign == '?')
		return choice_term(compiler, op, number_term);
	if (*sign == '[')
		return op->left ? element_term(compiler, op) : NULL;

	const struct term *a = number_term(compiler, op->left),
			  *b = number_term(compiler, op->right);
	bool swaps = !strcmp(sign, ">") || !strcmp(sign, "<=");

	if (!strcmp(sign, "&&") || !strcmp(sign, "||")) {
		a = truth_of(compiler, a);
		b = truth_of(compiler, b);
	} else if (!strcmp(sign, "!") || !strcmp(sign, "~")) {
		a = constant_term(compiler, *sign == '~' ? UINT64_MAX : 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (!strcmp(sign, operators[i].name))
			return operation(compiler, operators[i].value, swaps ? b : a,
					 swaps ? a : b);
	}
	return NULL;
}

const struct term *number_term(struct term_compiler *compiler, const struct tep_print_arg *argument)
{
	const struct tep_format_field *field = field_of(compiler, argument);

	switch (argument ? argument->type : TEP_PRINT_FUNC) {
	case TEP_PRINT_NULL:
		return constant_term(compiler, 0);
	case TEP_PRINT_ATOM:
		return constant_term(compiler, strtoull(argument->atom.atom, NULL, 0));
	case TEP_PRINT_FIELD:
		return field ? integer_term(compiler, field->offset, field->size) : NULL;
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return field ? integer_term(compiler, field->offset + sizeof(u16), sizeof(u16))
			     : NULL;
	case TEP_PRINT_TYPE:
		return cast_term(compiler, &argument->typecast);
	case TEP_PRINT_OP:
		return argument->op.op ? operator_term(compiler, &argument->op) : NULL;
	default:
		return NULL;
	}
}

/* A name whose value the kernel has left as an identifier matches nothing. */
static const struct term *names_term(struct term_compiler *compiler, enum term_kind kind,
				     const struct tep_print_arg *value, const char *delimiter,
				     const struct tep_print_flag_sym *names)
{
	struct term term = { kind, .text = keep_text(compiler, delimiter),
			     .parts = { number_term(compiler, value) } };

	for (; names; names = names->next) {
		if (names->value && names->str && isdigit((u8)names->value[*names->value == '-']))
			ARENA_APPEND(compiler->arena, term.names, term.name_count,
				     (struct value_name){ keep_text(compiler, names->str),
							  strtoull(names->value, NULL, 0) });
	}
	return add_term(compiler, term, 1);
}

static const struct term *field_text_term(struct term_compiler *compiler,
					  const struct tep_print_arg *argument)
{
	const struct tep_format_field *field = field_of(compiler, argument);

	if (!field || field->flags & TEP_FIELD_IS_ARRAY || field->size != sizeof(u64))
		return bytes_term(compiler, argument);
	return add_term(
		compiler,
		(struct term){ TERM_KERNEL_STRING, .parts = { number_term(compiler, argument) } },
		1);
}

const struct term *text_term(struct term_compiler *compiler, const struct tep_print_arg *argument)
{
	switch (argument ? argument->type : TEP_PRINT_FUNC) {
	case TEP_PRINT_ATOM:
		return add_term(compiler,
				(struct term){ TERM_LITERAL,
					       .text = keep_text(compiler, argument->atom.atom) },
				0);
	case TEP_PRINT_TYPE:
		return text_term(compiler, argument->typecast.item);
	case TEP_PRINT_FLAGS:
		return names_term(compiler, TERM_FLAGS, argument->flags.field,
				  argument->flags.delim, argument->flags.flags);
	case TEP_PRINT_SYMBOL:
		return names_term(compiler, TERM_SYMBOL, argument->symbol.field, NULL,
				  argument->symbol.symbols);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return add_term(
			compiler,
			(struct term){ TERM_HEX, .text = argument->type == TEP_PRINT_HEX ? " " : "",
				       .parts = { bytes_term(compiler, argument->hex.field),
						  number_term(compiler, argument->hex.size) } },
			2);
	case TEP_PRINT_INT_ARRAY:
		return add_term(
			compiler,
			(struct term){
				TERM_ARRAY,
				.parts = { bytes_term(compiler, argument->int_array.field),
					   number_term(compiler, argument->int_array.count),
					   number_term(compiler, argument->int_array.el_size) } },
			3);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return add_term(compiler,
				(struct term){ argument->type == TEP_PRINT_BITMASK ? TERM_BITMASK
										   : TERM_CPU_LIST,
					       .parts = { bytes_term(compiler, argument) } },
				1);
	case TEP_PRINT_OP:
		return argument->op.op ? choice_term(compiler, &argument->op, text_term) : NULL;
	default:
		return field_text_term(compiler, argument);
	}
}
