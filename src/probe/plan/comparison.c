/* A comparison with a value that is absent is false, so its steps jump to their end. */
#include "probe/plan/comparison.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "probe/plan/glob_steps.h"

static struct operand number_of(struct point_plan *plan, const struct filter_subject *subject)
{
	if (!subject->field)
		return point_plan_register(plan, subject->source);

	const struct value_type *type = subject->type;
	struct operand size, start = subject_locate(plan, subject, &size),
			     number = operand_constant(0);

	if (subject->bit_size)
		return point_plan_extract(
			plan,
			point_plan_get_data(plan, operand_plus(start, subject->bit_offset / 8), 8),
			subject->bit_offset % 8, subject->bit_size, type->flags & VALUE_SIGNED);
	if (type->flags & VALUE_BIG_ENDIAN || type->kind == VALUE_IPV4) {
		for (u32 i = 0; i < type->size; i++) {
			number = point_plan_apply(plan, number, ARITH_SHIFT_LEFT, 8);
			number = point_plan_calculate(
				plan, ARITH_ADD, number,
				point_plan_get_data(plan, operand_plus(start, i), 1));
		}
	} else {
		number = point_plan_get_data(plan, start, type->size);
	}
	return type->flags & VALUE_SIGNED
		       ? point_plan_extract(plan, number, 0, type->size * 8, true)
		       : number;
}

static struct operand relate(struct point_plan *plan, struct operand a, enum relation relation,
			     u64 literal, bool is_signed)
{
	enum arithmetic_op less = is_signed ? ARITH_LESS : ARITH_BELOW;
	enum arithmetic_op not_less = is_signed ? ARITH_NOT_LESS : ARITH_NOT_BELOW;

	switch (relation) {
	case COMPARE_EQUAL:
		return point_plan_apply(plan, a, ARITH_EQUAL, literal);
	case COMPARE_UNEQUAL:
		return point_plan_apply(plan, a, ARITH_XOR, literal);
	case COMPARE_LESS:
		return point_plan_apply(plan, a, less, literal);
	case COMPARE_MORE:
		return point_plan_calculate(plan, less, operand_constant(literal), a);
	case COMPARE_AT_MOST:
		return point_plan_calculate(plan, not_less, operand_constant(literal), a);
	case COMPARE_AT_LEAST:
		return point_plan_apply(plan, a, not_less, literal);
	default:
		return point_plan_apply(plan, a, ARITH_AND, literal);
	}
}

static bool parse_named(const struct value_type *type, const char *text, u64 *number)
{
	struct in_addr address;

	for (u32 i = 0; type->kind == VALUE_ENUM && i < type->count; i++) {
		*number = type->names[i].value;
		if (!strcmp(type->names[i].name, text))
			return true;
	}
	if (type->kind == VALUE_IPV4 && inet_pton(AF_INET, text, &address) == 1) {
		*number = ntohl(address.s_addr);
		return true;
	}
	*number = !strcmp(text, "true");
	return *number || !strcmp(text, "false") ||
	       (type->kind == VALUE_POINTER && !strcmp(text, "NULL"));
}

/* As in C, -1 is also an unsigned field's largest value, and 0xff a signed byte's -1. */
static bool parse_integer(const struct comparison *comparison, u64 *number)
{
	const struct value_type *type = comparison->subject.type;
	const char *text = comparison->literal, *digits = text + (*text == '-');
	unsigned int spare = 64 - (comparison->subject.bit_size ?: type->size * 8);
	char *end;

	if (comparison->quoted && type->size == 1 && type->kind == VALUE_INTEGER && *text &&
	    !text[1]) {
		*number = type->flags & VALUE_SIGNED ? (u64)(s8)*text : (u8)*text;
		return true;
	}
	if (parse_named(type, text, number))
		return true;
	errno = 0;
	*number = strtoull(digits, &end, 0);
	if (!isdigit((u8)*digits) || *end || errno)
		return false;
	if (*text == '-') {
		if (*number > 1ULL << (type->flags & VALUE_SIGNED ? 63 : 63 - spare))
			return false;
		*number = type->flags & VALUE_SIGNED ? -*number : -*number << spare >> spare;
	} else if (type->flags & VALUE_SIGNED) {
		if (*digits == '0' && *number == *number << spare >> spare)
			*number = (s64)(*number << spare) >> spare;
		else if (*number > INT64_MAX)
			return false;
	}
	return true;
}

/* Makes integers of floats, in the same order. */
static struct operand ordered(struct point_plan *plan, struct operand bits, u32 size)
{
	unsigned int width = size * 8 - 1;
	struct operand magnitude = point_plan_extract(plan, bits, 0, width, false);
	struct operand sign = point_plan_extract(plan, bits, width, 1, true);

	return point_plan_calculate(plan, ARITH_SUBTRACT,
				    point_plan_calculate(plan, ARITH_XOR, magnitude, sign), sign);
}

static bool compare_float(struct point_plan *plan, const struct comparison *comparison,
			  struct operand result)
{
	u32 size = comparison->subject.type->size;
	u64 literal = 0, infinity = size == 4 ? 0x7f800000 : 0x7ffULL << 52;
	char *end;
	double twice = strtod(comparison->literal, &end);
	float single = strtof(comparison->literal, NULL);

	if (*end || end == comparison->literal || __builtin_isnan(twice))
		return false;
	memcpy(&literal, size == 4 ? (void *)&single : (void *)&twice, size);

	struct operand bits = number_of(plan, &comparison->subject);

	point_plan_assign(plan, result, operand_constant(comparison->relation == COMPARE_UNEQUAL));
	point_plan_jump_if(plan,
			   relate(plan, point_plan_extract(plan, bits, 0, size * 8 - 1, false),
				  COMPARE_MORE, infinity, false));
	literal = ordered(plan, operand_constant(literal), size).addend;
	point_plan_assign(
		plan, result,
		relate(plan, ordered(plan, bits, size), comparison->relation, literal, true));
	return true;
}

static bool compare_ipv6(struct point_plan *plan, const struct comparison *comparison,
			 struct operand result)
{
	struct operand size, start = subject_locate(plan, &comparison->subject, &size),
			     difference = operand_constant(0);
	u64 halves[2];

	if (inet_pton(AF_INET6, comparison->literal, halves) != 1)
		return false;
	for (size_t i = 0; i < 2; i++) {
		struct operand half = point_plan_get_data(plan, operand_plus(start, i * 8), 8);

		difference = point_plan_calculate(
			plan, ARITH_OR, point_plan_apply(plan, half, ARITH_XOR, halves[i]),
			difference);
	}
	point_plan_assign(plan, result, relate(plan, difference, comparison->relation, 0, false));
	return true;
}

/* Returns the offset of the string's slot. */
static struct operand slot_of(struct point_plan *plan, const struct filter_subject *subject)
{
	if (!subject->is_text)
		return operand_plus(subject->base, subject->offset);

	enum point_space space = plan->space;
	struct operand address = number_of(plan, subject);

	plan->space = subject->space;
	point_plan_put_string(plan, POINT_SCRATCH_SLOT, address);
	plan->space = space;
	return operand_constant(POINT_SCRATCH_SLOT);
}

static void compare_text(struct point_plan *plan, const struct comparison *comparison,
			 struct operand result)
{
	const struct filter_subject *subject = &comparison->subject;
	const char *pattern = comparison->literal;
	bool is_glob = comparison->relation == COMPARE_GLOB;
	bool negated = is_glob ? *pattern == '!' : comparison->relation == COMPARE_UNEQUAL;
	struct operand start, size, state = operand_constant(VALUE_WHOLE);

	if (subject->type->kind == VALUE_CHARS) {
		start = subject_locate(plan, subject, &size);
	} else {
		struct operand slot = slot_of(plan, subject);

		state = point_plan_get_data(plan, operand_plus(slot, SLOT_STATE), 1);
		if (!is_glob && !comparison->quoted && !strcmp(pattern, "NULL"))
			return point_plan_assign(
				plan, result,
				relate(plan, state, comparison->relation, VALUE_NULL, false));
		start = open_slot(plan, slot, &size);
	}
	point_plan_assign(plan, result, operand_constant(negated));
	if (!is_glob && !operand_is_constant(state))
		point_plan_jump_unless(plan, operand_plus(state, -VALUE_CUT));
	add_glob_steps(plan, start, size, pattern + (is_glob && negated), is_glob,
		       subject->type->kind != VALUE_CHARS);
	point_plan_assign(plan, result, operand_constant(!negated));
}

static bool compare_integer(struct point_plan *plan, const struct comparison *comparison,
			    struct operand result)
{
	u64 literal;

	if (!parse_integer(comparison, &literal))
		return false;
	point_plan_assign(plan, result,
			  relate(plan, number_of(plan, &comparison->subject), comparison->relation,
				 literal, comparison->subject.type->flags & VALUE_SIGNED));
	return true;
}

/* Returns the count of variants if the literal names none. */
static u32 variant_named(const struct comparison *comparison)
{
	const struct value_type *type = comparison->subject.type;
	u32 index = 0;

	if (type->flags & VALUE_UNTAGGED && comparison->quoted)
		return type->count;
	while (index < type->count && strcmp(type->members[index].name, comparison->literal) != 0)
		index++;
	return index;
}

static bool compare_variant(struct point_plan *plan, const struct comparison *comparison,
			    struct operand result)
{
	const struct filter_subject *subject = &comparison->subject;
	struct operand index = open_variant(plan, operand_plus(subject->base, subject->offset));

	point_plan_assign(
		plan, result,
		relate(plan, index, comparison->relation, variant_named(comparison), false));
	return variant_named(comparison) < subject->type->count;
}

static bool is_text(const struct filter_subject *subject)
{
	return subject->is_text || subject->type->kind == VALUE_STRING ||
	       subject->type->kind == VALUE_CHARS;
}

#define FAIL_AT(word, hint)                                  \
	SPEC_FAIL(error, comparison, comparison->word, hint, \
		  "cannot compare this in the filter for %s", plan->point->full_name)

static bool check(const struct point_plan *plan, const struct comparison *comparison,
		  struct error *error)
{
	const struct filter_subject *subject = &comparison->subject;
	enum value_kind kind = subject->type->kind;
	enum relation relation = comparison->relation;
	bool is_equality = relation == COMPARE_EQUAL || relation == COMPARE_UNEQUAL;

	if (is_text(subject))
		return is_equality || relation == COMPARE_GLOB ||
		       FAIL_AT(relation_word, "a string takes ==, != or ~");
	if (kind == VALUE_IPV6)
		return is_equality || FAIL_AT(relation_word, "an IPv6 address takes == or !=");
	if (kind == VALUE_VARIANT)
		return is_equality ||
		       FAIL_AT(relation_word,
			       "a variant's name takes == or !=; NAME.VARIANT is what that holds");
	if (kind == VALUE_ARRAY || kind == VALUE_LIST)
		return FAIL_AT(subject_word, "name an element, as in NAME[0]");
	if (kind == VALUE_STRUCT)
		return FAIL_AT(subject_word, "name a member, as in NAME.MEMBER");
	if (subject->type->size > 8 || subject->bit_offset % 8 + subject->bit_size > 64)
		return FAIL_AT(subject_word, "filters take numbers of at most 64 bits");
	if (kind == VALUE_FLOAT && (relation == COMPARE_GLOB || relation == COMPARE_BITS))
		return FAIL_AT(relation_word, "a float takes ==, !=, <, <=, > or >=");
	return relation != COMPARE_GLOB ||
	       FAIL_AT(relation_word, "a number takes ==, !=, <, <=, >, >= or &");
}

bool comparison_compile(struct point_plan *plan, struct comparison *comparison,
			struct operand result, struct error *error)
{
	struct filter_subject *subject = &comparison->subject;

	while (subject->type->kind == VALUE_VARIANT &&
	       variant_named(comparison) == subject->type->count && subject_enter_content(subject))
		continue;

	enum value_kind kind = subject->type->kind;
	bool ok = true;

	if (!check(plan, comparison, error))
		return false;
	point_plan_begin_field(plan, NULL);
	plan->next_register = result.base + 1;
	point_plan_assign(plan, result, operand_constant(false));
	subject_reach(plan, &comparison->subject);
	if (is_text(&comparison->subject))
		compare_text(plan, comparison, result);
	else if (kind == VALUE_FLOAT)
		ok = compare_float(plan, comparison, result);
	else if (kind == VALUE_VARIANT)
		ok = compare_variant(plan, comparison, result);
	else if (kind == VALUE_IPV6)
		ok = compare_ipv6(plan, comparison, result);
	else
		ok = compare_integer(plan, comparison, result);
	point_plan_end_field(plan);
	return ok || FAIL_AT(literal_word,
			     kind == VALUE_IPV4 || kind == VALUE_IPV6 ? "expected an address"
			     : kind == VALUE_VARIANT ? "expected the name of one of its variants"
			     : kind == VALUE_ENUM ? "expected a number, or one of the enum's names"
						  : "expected a number that fits the field");
}
