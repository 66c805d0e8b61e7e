#include "output/kinds/print_terms.h"

#include <ctype.h>
#include <event-parse.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

#define PAIR(first, second) ((first) << 8 | (second))

enum term_kind {
	TERM_CONSTANT,
	TERM_FIELD,
	TERM_OPERATION,
	TERM_CHOICE,
	TERM_LITERAL,
	TERM_CHARS,
	TERM_DYNAMIC_CHARS,
	TERM_FLAGS,
	TERM_SYMBOL,
};

struct term_name {
	u64 value;
	const char *text;
};

struct term {
	enum term_kind kind;
	u32 offset;
	u32 size;
	u64 constant; /* also an operation's one or two characters */
	const char *text;
	const struct term *parts[3];
	struct term_name *names;
	size_t name_count;
};

typedef const struct term *term_maker(struct terms *terms, const struct tep_print_arg *argument);

static struct term *add_term(struct terms *terms, struct term term)
{
	struct term *made = allocate(1, sizeof(*made));

	*made = term;
	APPEND(terms->all, terms->count, made);
	terms->data_size = MAX(terms->data_size, (u64)term.offset + term.size);
	return made;
}

void terms_free(struct terms *terms)
{
	for (size_t i = 0; i < terms->count; i++) {
		free(terms->all[i]->names);
		free(terms->all[i]);
	}
	free(terms->all);
}

static const struct term *constant_term(struct terms *terms, u64 value)
{
	return add_term(terms, (struct term){ TERM_CONSTANT, .constant = value });
}

static const struct term *operation(struct terms *terms, u64 sign, const struct term *left,
				    const struct term *right)
{
	if (!left || !right)
		return NULL;

	const struct term *term = add_term(
		terms, (struct term){ TERM_OPERATION, .constant = sign, .parts = { left, right } });

	if (left->kind == TERM_CONSTANT && right->kind == TERM_CONSTANT)
		return constant_term(terms, term_number(term, NULL));
	return term;
}

static const struct term *field_term(struct terms *terms, u64 offset, u32 size)
{
	if (offset > POINT_DATA_LIMIT || !powerof2(size) || !size || size > sizeof(u64))
		return NULL;
	return add_term(terms, (struct term){ TERM_FIELD, offset, size });
}

static const struct term *element_term(struct terms *terms, const struct tep_print_arg_op *op)
{
	const struct term *index = number_term(terms, op->right);
	const struct tep_format_field *array =
		op->left->type == TEP_PRINT_FIELD ? op->left->field.field : NULL;

	if (!array || array->flags & TEP_FIELD_IS_DYNAMIC || !index ||
	    index->kind != TERM_CONSTANT || index->constant >= array->arraylen)
		return NULL;
	return field_term(terms, array->offset + index->constant * array->elementsize,
			  array->elementsize);
}

/* libtraceevent never extends a sign, and leaves a value alone if it does not know the type. */
static const struct term *cast_term(struct terms *terms, const struct tep_print_arg_typecast *cast)
{
	static const struct term_name masks[] = {
		{ 0xff, "u8" },	       { 0xff, "s8" },	      { 0xff, "char" },
		{ 0xffff, "u16" },     { 0xffff, "s16" },     { 0xffff, "short" },
		{ 0xffffffff, "u32" }, { 0xffffffff, "s32" }, { 0xffffffff, "int" },
	};
	const struct term *item = number_term(terms, cast->item);
	const char *type = cast->type;

	if (!strncmp(type, "unsigned ", strlen("unsigned ")))
		type += strlen("unsigned ");
	for (size_t i = 0; i < ARRAY_SIZE(masks); i++) {
		if (!strcmp(type, masks[i].text))
			return operation(terms, '&', item, constant_term(terms, masks[i].value));
	}
	return item;
}

static const struct term *choice_term(struct terms *terms, const struct tep_print_arg_op *op,
				      term_maker *make)
{
	if (op->right->type != TEP_PRINT_OP || strcmp(op->right->op.op, ":") != 0)
		return NULL;

	struct term term = { TERM_CHOICE, .parts = { number_term(terms, op->left),
						     make(terms, op->right->op.left),
						     make(terms, op->right->op.right) } };

	return term.parts[0] && term.parts[1] && term.parts[2] ? add_term(terms, term) : NULL;
}

static const struct term *operator_term(struct terms *terms, const struct tep_print_arg_op *op)
{
	char word[8];

	if (!op->left || !op->right || strlen(op->op) > 2)
		return NULL;
	if (*op->op == '[')
		return element_term(terms, op);
	if (*op->op == '?')
		return choice_term(terms, op, number_term);
	snprintf(word, sizeof(word), " %s ", op->op);
	if (!strstr(" ! != ~ | || & && < << <= > >> >= == - + * / % ", word))
		return NULL;
	return operation(terms, op->op[1] ? PAIR(op->op[0], op->op[1]) : op->op[0],
			 number_term(terms, op->left), number_term(terms, op->right));
}

const struct term *number_term(struct terms *terms, const struct tep_print_arg *argument)
{
	if (!argument)
		return NULL;
	switch (argument->type) {
	case TEP_PRINT_NULL:
		return constant_term(terms, 0);
	case TEP_PRINT_ATOM:
		return constant_term(terms, strtoull(argument->atom.atom, NULL, 0));
	case TEP_PRINT_FIELD:
		if (!argument->field.field)
			return NULL;
		return field_term(terms, argument->field.field->offset,
				  argument->field.field->size);
	case TEP_PRINT_TYPE:
		return cast_term(terms, &argument->typecast);
	case TEP_PRINT_OP:
		return operator_term(terms, &argument->op);
	default:
		return NULL;
	}
}

static const struct term *names_term(struct terms *terms, enum term_kind kind,
				     const struct tep_print_arg *value, const char *delimiter,
				     const struct tep_print_flag_sym *names)
{
	struct term *term =
		add_term(terms, (struct term){ kind, .text = delimiter ?: "",
					       .parts = { number_term(terms, value) } });

	for (; names; names = names->next) {
		if (!names->value || !names->str || !isdigit((unsigned char)*names->value))
			return NULL;
		APPEND(term->names, term->name_count,
		       ((struct term_name){ strtoull(names->value, NULL, 0), names->str }));
	}
	return term->parts[0] ? term : NULL;
}

static const struct term *chars_term(struct terms *terms, const struct tep_format_field *field,
				     bool dynamic)
{
	unsigned long shape = TEP_FIELD_IS_ARRAY | (dynamic ? TEP_FIELD_IS_DYNAMIC : 0);
	unsigned long mask = TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_RELATIVE;

	if (!field || (field->flags & mask) != shape || field->size <= 0 || field->offset < 0)
		return NULL;
	return add_term(terms,
			(struct term){ dynamic ? TERM_DYNAMIC_CHARS : TERM_CHARS, field->offset,
				       dynamic ? (int)sizeof(u32) : field->size });
}

const struct term *text_term(struct terms *terms, const struct tep_print_arg *argument)
{
	if (!argument)
		return NULL;
	switch (argument->type) {
	case TEP_PRINT_ATOM:
		return add_term(terms, (struct term){ TERM_LITERAL, .text = argument->atom.atom });
	case TEP_PRINT_FIELD:
		return chars_term(terms, argument->field.field, false);
	case TEP_PRINT_STRING:
		return chars_term(terms, tep_find_any_field(terms->event, argument->string.string),
				  true);
	case TEP_PRINT_FLAGS:
		return names_term(terms, TERM_FLAGS, argument->flags.field, argument->flags.delim,
				  argument->flags.flags);
	case TEP_PRINT_SYMBOL:
		return names_term(terms, TERM_SYMBOL, argument->symbol.field, NULL,
				  argument->symbol.symbols);
	case TEP_PRINT_OP:
		return *argument->op.op == '?' && argument->op.right
			       ? choice_term(terms, &argument->op, text_term)
			       : NULL;
	default:
		return NULL;
	}
}

bool term_takes_width(const struct term *term)
{
	if (term->kind == TERM_CHOICE)
		return term_takes_width(term->parts[1]) && term_takes_width(term->parts[2]);
	return term->kind != TERM_FLAGS && term->kind != TERM_SYMBOL;
}

static u64 calculate(u64 sign, u64 left, u64 right)
{
	switch (sign) {
	case '!':
		return !right;
	case '~':
		return ~right;
	case '|':
		return left | right;
	case '&':
		return left & right;
	case '<':
		return left < right;
	case '>':
		return left > right;
	case '-':
		return left - right;
	case '+':
		return left + right;
	case '*':
		return left * right;
	case '/':
		return right ? left / right : 0;
	case '%':
		return right ? left % right : 0;
	case PAIR('|', '|'):
		return left || right;
	case PAIR('&', '&'):
		return left && right;
	case PAIR('<', '<'):
		return left << (right & 63);
	case PAIR('>', '>'):
		return left >> (right & 63);
	case PAIR('<', '='):
		return left <= right;
	case PAIR('>', '='):
		return left >= right;
	case PAIR('=', '='):
		return left == right;
	default:
		return left != right;
	}
}

static const struct term *chosen(const struct term *term, const struct point_hit *hit)
{
	return term->parts[term_number(term->parts[0], hit) ? 1 : 2];
}

u64 term_number(const struct term *term, const struct point_hit *hit)
{
	switch (term->kind) {
	case TERM_FIELD:
		return load_unsigned(hit->data + term->offset, term->size);
	case TERM_OPERATION:
		return calculate(term->constant, term_number(term->parts[0], hit),
				 term_number(term->parts[1], hit));
	case TERM_CHOICE:
		return term_number(chosen(term, hit), hit);
	default:
		return term->constant;
	}
}

static void add_chars(struct buffer *buffer, const struct point_hit *hit, size_t offset,
		      size_t size)
{
	if (offset < hit->size) {
		const char *chars = (const char *)hit->data + offset;

		buffer_add(buffer, chars, strnlen(chars, MIN(size, hit->size - offset)));
	}
}

static void add_unnamed(struct buffer *buffer, u64 value)
{
	buffer_add_text(buffer, "0x");
	buffer_add_hex(buffer, value, 0);
}

static void add_flags(struct buffer *buffer, const struct term *term, u64 value)
{
	const char *delimiter = "";

	for (const struct term_name *name = term->names; name < term->names + term->name_count;
	     name++) {
		if (!value && (s64)name->value < 0)
			return buffer_add_text(buffer, name->text);
		if ((s64)name->value <= 0 || (value & name->value) != name->value)
			continue;
		buffer_add_text(buffer, delimiter);
		buffer_add_text(buffer, name->text);
		delimiter = term->text;
		value &= ~name->value;
	}
	if (value) {
		buffer_add_text(buffer, delimiter);
		add_unnamed(buffer, value);
	}
}

static void add_symbol(struct buffer *buffer, const struct term *term, u64 value)
{
	for (size_t i = 0; i < term->name_count; i++) {
		if (term->names[i].value == value)
			return buffer_add_text(buffer, term->names[i].text);
	}
	add_unnamed(buffer, value);
}

void term_add_text(const struct term *term, const struct point_hit *hit, struct buffer *buffer)
{
	switch (term->kind) {
	case TERM_CHOICE:
		return term_add_text(chosen(term, hit), hit, buffer);
	case TERM_CHARS:
		return add_chars(buffer, hit, term->offset, term->size);
	case TERM_DYNAMIC_CHARS: {
		u32 location = load_unsigned(hit->data + term->offset, term->size);

		return add_chars(buffer, hit, location & 0xffff, location >> 16 ? SIZE_MAX : 0);
	}
	case TERM_FLAGS:
		return add_flags(buffer, term, term_number(term->parts[0], hit));
	case TERM_SYMBOL:
		return add_symbol(buffer, term, term_number(term->parts[0], hit));
	default:
		return buffer_add_text(buffer, term->text);
	}
}
