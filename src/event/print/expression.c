/*
 * libtraceevent's parser is of no use here: it gives no types, takes 'a' and the kernel's variables
 * for 0, and binds casts and signs otherwise than C does.
 */
#include "event/print/expression.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"

#define NESTING_LIMIT 200
#define NAME_SIZE 128

static const struct term *parse_expression(struct expression_parser *parser);
static const struct term *parse_operand(struct expression_parser *parser);

static char peek(struct expression_parser *parser)
{
	while (isspace((u8)*parser->next))
		parser->next++;
	return *parser->next;
}

static bool take(struct expression_parser *parser, const char *sign)
{
	if (!peek(parser) || !starts_with(parser->next, sign))
		return false;
	parser->next += strlen(sign);
	return true;
}

static const struct term *followed_by(struct expression_parser *parser, const struct term *term,
				      const char *sign)
{
	return term && take(parser, sign) ? term : NULL;
}

/* Appends it to `name`. */
static bool take_name(struct expression_parser *parser, char name[NAME_SIZE])
{
	size_t used = strlen(name), length = 0;

	if (isdigit((u8)peek(parser)))
		return false;
	while (isalnum((u8)parser->next[length]) || parser->next[length] == '_')
		length++;
	if (!length || used + length + 1 >= NAME_SIZE)
		return false;
	if (used)
		name[used++] = ' ';
	*(char *)mempcpy(name + used, parser->next, length) = '\0';
	parser->next += length;
	return true;
}

char take_quoted_char(const char **next)
{
	char c = *(*next)++;

	if (c != '\\' || !**next)
		return c;
	c = *(*next)++;
	return (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == '0' ? 0 : c);
}

static const struct term *parse_string(struct expression_parser *parser)
{
	SCOPED_BUFFER struct buffer text = { 0 };

	while (take(parser, "\"")) {
		while (*parser->next && *parser->next != '"')
			buffer_add_char(&text, take_quoted_char(&parser->next));
		if (!take(parser, "\""))
			return NULL;
	}
	return add_term(&parser->terms,
			(struct term){ TERM_LITERAL, .text = arena_copy(parser->terms.arena,
									text.bytes, text.size) },
			0);
}

static const struct term *parse_number(struct expression_parser *parser)
{
	bool is_decimal = *parser->next != '0';
	char *suffix;
	u64 value = strtoull(parser->next, &suffix, 0);
	size_t length = strspn(suffix, "uUlL");
	bool is_unsigned = strspn(suffix, "lL") < length, is_long = strspn(suffix, "uU") < length;

	parser->next = suffix + length;
	if (!is_long && value <= (is_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX))
		return constant_term(&parser->terms,
				     (struct integer_type){ 4, !is_unsigned && value <= INT32_MAX },
				     value);
	return constant_term(&parser->terms,
			     (struct integer_type){ 8, !is_unsigned && value <= INT64_MAX }, value);
}

static const struct field_layout *take_field(struct expression_parser *parser)
{
	char name[NAME_SIZE] = "";

	take_name(parser, name);
	for (size_t i = 0; i < parser->field_count; i++) {
		if (!strcmp(parser->fields[i].name, name))
			return &parser->fields[i];
	}
	return NULL;
}

static const struct term *parse_field(struct expression_parser *parser)
{
	const struct field_layout *field = take_field(parser);

	if (!field)
		return NULL;
	if (!field->is_array)
		return integer_term(&parser->terms, field->offset, field->size,
				    field->type.is_signed);
	return add_term(&parser->terms,
			(struct term){ TERM_BYTES, field->type, field->place, field->offset,
				       field->place == PLACE_FIXED ? field->size : sizeof(u32) },
			0);
}

/* A name whose value the kernel has left as an identifier matches nothing. */
static const struct term *parse_names(struct expression_parser *parser, enum term_kind kind)
{
	struct term_compiler *terms = &parser->terms;
	struct term term = { kind, .parts = { as_number(terms, parse_expression(parser)) } };

	if (kind == TERM_FLAGS) {
		const struct term *delimiter = parse_argument(parser);

		if (!delimiter || delimiter->kind != TERM_LITERAL)
			return NULL;
		term.text = delimiter->text;
	}
	while (take(parser, ",") && take(parser, "{")) {
		if (take(parser, "}"))
			continue;

		const struct term *value = parse_expression(parser), *name = parse_argument(parser);

		if (!value || !followed_by(parser, name, "}"))
			return NULL;
		if (value->kind == TERM_CONSTANT && !value->is_unknown &&
		    name->kind == TERM_LITERAL)
			ARENA_APPEND(
				terms->arena, term.names, term.name_count,
				(struct value_name){ name->text,
						     kind == TERM_FLAGS
							     ? bits_of(value->type, value->constant)
							     : value->constant });
	}
	return add_term(terms, term, 1);
}

/* Bytes, then numbers. */
static const struct term *parse_parts(struct expression_parser *parser, struct term term, int count)
{
	term.parts[0] = as_bytes(&parser->terms, parse_expression(parser));
	for (int i = 1; i < count; i++)
		term.parts[i] = as_number(&parser->terms, parse_argument(parser));
	return add_term(&parser->terms, term, count);
}

/* The macros that begin with __get_ or __get_rel_. */
static const struct term *parse_dynamic_field(struct expression_parser *parser, const char *what)
{
	const struct term *field = as_bytes(&parser->terms, parse_field(parser));

	if (!strcmp(what, "dynamic_array_len"))
		return field ? integer_term(&parser->terms, field->offset + sizeof(u16),
					    sizeof(u16), false)
			     : NULL;
	if (!strcmp(what, "bitmask") || !strcmp(what, "cpumask"))
		return add_term(&parser->terms,
				(struct term){ *what == 'b' ? TERM_BITMASK : TERM_CPU_LIST,
					       .parts = { field } },
				1);
	return field;
}

/* What is between the brackets. */
static const struct term *parse_call(struct expression_parser *parser, const char *name)
{
	const char *dynamic = after_prefix(name, "__get_rel_") ?: after_prefix(name, "__get_");

	if (dynamic)
		return parse_dynamic_field(parser, dynamic);
	if (!strcmp(name, "__print_flags") || !strcmp(name, "__print_flags_u64"))
		return parse_names(parser, TERM_FLAGS);
	if (!strcmp(name, "__print_symbolic") || !strcmp(name, "__print_symbolic_u64"))
		return parse_names(parser, TERM_SYMBOL);
	if (!strcmp(name, "__print_hex"))
		return parse_parts(parser, (struct term){ TERM_HEX, .text = " " }, 2);
	if (!strcmp(name, "__print_hex_str"))
		return parse_parts(parser, (struct term){ TERM_HEX, .text = "" }, 2);
	if (!strcmp(name, "__print_array"))
		return parse_parts(parser, (struct term){ TERM_ARRAY }, 3);
	if (strcmp(name, "__builtin_expect") != 0)
		return NULL;

	const struct term *value = parse_expression(parser);

	return parse_argument(parser) ? value : NULL;
}

struct type_name {
	char words[NAME_SIZE];
	struct integer_type type; /* of size 0 if it is not known */
	u32 stars;
};

/* In brackets. A lone unknown word is a type only if an operand follows. */
static bool take_type(struct expression_parser *parser, struct type_name *name)
{
	const char *start = parser->next;

	*name = (struct type_name){ "" };
	if (take(parser, "(")) {
		while (take_name(parser, name->words))
			;
		while (take(parser, "*"))
			name->stars++;
		name->type = integer_type_named(name->words);
		if (*name->words && take(parser, ")") &&
		    (name->type.size || name->stars || strchr(name->words, ' ') ||
		     isalnum((u8)peek(parser)) ||
		     (*parser->next && strchr("(_~'\"", *parser->next))))
			return true;
	}
	parser->next = start;
	return false;
}

static const struct term *parse_cast(struct expression_parser *parser, const struct type_name *name)
{
	const struct term *term = parse_operand(parser);
	struct integer_type type = name->stars > 1 ? UNSIGNED_LONG_TYPE : name->type;

	if (term && term->kind == TERM_BYTES)
		return add_term(
			&parser->terms,
			(struct term){ TERM_BYTES, type, term->place, term->offset, term->size },
			0);
	if (!as_number(&parser->terms, term))
		return term;
	if (name->stars)
		return cast_term(&parser->terms, UNSIGNED_LONG_TYPE, term);
	if (!strcmp(name->words, "bool") || !strcmp(name->words, "_Bool"))
		return truth_term(&parser->terms, term);
	return type.size ? cast_term(&parser->terms, type, term) : term;
}

static const struct term *parse_size(struct expression_parser *parser)
{
	struct type_name name;
	u32 size;

	if (take_type(parser, &name)) {
		size = name.stars ? sizeof(u64) : name.type.size;
	} else {
		const struct term *term = parse_operand(parser);

		size = term && term->place == PLACE_FIXED ? term->size : 0;
	}
	return size ? constant_term(&parser->terms, UNSIGNED_LONG_TYPE, size) : NULL;
}

static const struct term *parse_primary(struct expression_parser *parser)
{
	char name[NAME_SIZE] = "";

	if (take(parser, "REC->") || take(parser, "(REC)->"))
		return parse_field(parser);
	if (take(parser, "("))
		return followed_by(parser, parse_expression(parser), ")");
	if (take(parser, "'") && *parser->next)
		return followed_by(parser,
				   constant_term(&parser->terms, INT_TYPE,
						 (u8)take_quoted_char(&parser->next)),
				   "'");
	if (peek(parser) == '"')
		return parse_string(parser);
	if (isdigit((u8)peek(parser)))
		return parse_number(parser);
	if (!take_name(parser, name))
		return NULL;
	if (!strcmp(name, "sizeof"))
		return parse_size(parser);
	if (take(parser, "("))
		return followed_by(parser, parse_call(parser, name), ")");
	return add_term(&parser->terms,
			(struct term){ TERM_CONSTANT, INT_TYPE, .is_unknown = true }, 0);
}

static const struct term *parse_unary(struct expression_parser *parser)
{
	struct term_compiler *terms = &parser->terms;
	char sign = peek(parser);
	struct type_name name;

	if (take_type(parser, &name))
		return parse_cast(parser, &name);
	if (take(parser, "&"))
		return as_bytes(terms, parse_operand(parser));
	if (take(parser, "-") || take(parser, "+") || take(parser, "!") || take(parser, "~"))
		return binary_term(terms,
				   sign == '+'	 ? ARITH_ADD
				   : sign == '!' ? ARITH_EQUAL
						 : ARITH_SUBTRACT,
				   constant_term(terms, INT_TYPE, sign == '~' ? -1 : 0),
				   parse_operand(parser));

	const struct term *term = parse_primary(parser);

	while (term && take(parser, "["))
		term = element_term(terms, term,
				    followed_by(parser, parse_expression(parser), "]"));
	return term;
}

static const struct term *parse_operand(struct expression_parser *parser)
{
	const struct term *term = ++parser->depth < NESTING_LIMIT ? parse_unary(parser) : NULL;

	parser->depth--;
	return term;
}

/* A sign comes before those that it starts with. */
static const struct binary_operator {
	const char *sign;
	u8 precedence;
	enum arithmetic_op op;
	bool is_logical;
	bool swaps;
} operators[] = {
	{ "||", 1, ARITH_OR, .is_logical = true },
	{ "&&", 2, ARITH_AND, .is_logical = true },
	{ "|", 3, ARITH_OR },
	{ "^", 4, ARITH_XOR },
	{ "&", 5, ARITH_AND },
	{ "==", 6, ARITH_EQUAL },
	{ "!=", 6, ARITH_UNEQUAL },
	{ "<<", 8, ARITH_SHIFT_LEFT },
	{ ">>", 8, ARITH_SHIFT_RIGHT },
	{ "<=", 7, ARITH_NOT_BELOW, .swaps = true },
	{ ">=", 7, ARITH_NOT_BELOW },
	{ "<", 7, ARITH_BELOW },
	{ ">", 7, ARITH_BELOW, .swaps = true },
	{ "+", 9, ARITH_ADD },
	{ "-", 9, ARITH_SUBTRACT },
	{ "*", 10, ARITH_MULTIPLY },
	{ "/", 10, ARITH_DIVIDE },
	{ "%", 10, ARITH_MODULO },
};

static const struct binary_operator *take_operator(struct expression_parser *parser, int above)
{
	peek(parser);
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (starts_with(parser->next, operators[i].sign))
			return operators[i].precedence > above && take(parser, operators[i].sign)
				       ? &operators[i]
				       : NULL;
	}
	return NULL;
}

/* Up to an operator whose precedence is no higher than `above`. */
static const struct term *parse_binary(struct expression_parser *parser, int above)
{
	struct term_compiler *terms = &parser->terms;
	const struct term *a = parse_operand(parser);

	for (const struct binary_operator *found; a && (found = take_operator(parser, above));) {
		const struct term *b = parse_binary(parser, found->precedence);

		if (found->is_logical) {
			a = truth_term(terms, a);
			b = truth_term(terms, b);
		}
		a = binary_term(terms, found->op, found->swaps ? b : a, found->swaps ? a : b);
	}
	return a;
}

static const struct term *parse_expression(struct expression_parser *parser)
{
	const struct term *condition = parse_binary(parser, 0);

	if (!condition || !take(parser, "?"))
		return condition;
	parser->depth++;

	const struct term *a = peek(parser) == ':' ? condition : parse_expression(parser);
	const struct term *b = followed_by(parser, a, ":") ? parse_expression(parser) : NULL;

	parser->depth--;
	return choice_term(&parser->terms, condition, a, b);
}

const struct term *parse_argument(struct expression_parser *parser)
{
	const struct term *term = take(parser, ",") ? parse_expression(parser) : NULL;

	return !peek(parser) || strchr(",)}", *parser->next) ? term : NULL;
}
