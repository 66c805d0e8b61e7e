/*
 *   FILTER = ALL {|| ALL}    ALL = TERM {&& TERM}    TERM = !TERM | (FILTER) | SUBJECT OP LITERAL
 *
 * Steps are added as the text is read. Every part leaves its result in one register.
 */

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "probe/plan/comparison.h"
#include "probe/syntax/spec.h"
#include "probe/syntax/spec_words.h"

#define NESTING_LIMIT 100
#define WORD_SIZE 256
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$%@"

struct parser {
	struct point_plan *plan;
	const char *text;
	const char *next;
	struct operand result;
	unsigned int depth;
	struct error *error;
};

#define FAIL_AT(parser, word, hint, ...) SPEC_FAIL((parser)->error, parser, word, hint, __VA_ARGS__)

static struct spec_word word_here(const struct parser *parser, size_t length)
{
	return (struct spec_word){ NULL, parser->next - parser->text, length };
}

static bool expected(struct parser *parser, const char *what)
{
	struct spec_word word = word_here(parser, strcspn(parser->next, " \t") ?: 1);

	return FAIL_AT(parser, word, NULL, "expected %s in the filter", what);
}

static struct spec_word take_name(struct parser *parser, char name[WORD_SIZE])
{
	parser->next += skip_spaces(parser->next, 0);

	struct spec_word word = word_here(parser, strspn(parser->next, NAME_BYTES));

	snprintf(name, WORD_SIZE, "%.*s", (int)word.length, parser->next);
	parser->next += word.length;
	return word;
}

/* What every hit has, unless a field has the name. */
static bool find_common(const char *name, struct filter_subject *subject)
{
	static const struct value_type number = { VALUE_INTEGER, 4, VALUE_SIGNED },
				       text = { VALUE_POINTER, 8 };

	if (!strcmp(name, "common_pid"))
		*subject = (struct filter_subject){ NULL, &number, .source = POINT_TID };
	else if (!strcasecmp(name, "cpu") || !strcmp(name, "common_cpu"))
		*subject = (struct filter_subject){ NULL, &number, .source = POINT_CPU };
	else if (!strcasecmp(name, "comm") || !strcmp(name, "common_comm"))
		*subject = (struct filter_subject){ NULL, &text, .source = POINT_COMM, true,
						    SPACE_KERNEL };
	else
		return false;
	return true;
}

static bool fail_field(struct parser *parser, struct spec_word word, const char *name)
{
	const struct point *point = parser->plan->point;
	struct suggestions suggestions = { name };
	struct buffer names = { 0 };

	buffer_add_text(&names, "it has ");
	for (size_t i = 0; i < point->field_count; i++) {
		suggestions_consider(&suggestions, point->fields[i].name);
		buffer_printf(&names, "%s, ", point->fields[i].name);
	}
	buffer_add_text(&names, "common_pid, comm and cpu");

	bool ok = FAIL_AT(parser, word, suggestions_hint(&suggestions) ?: buffer_text(&names),
			  "no field '%s' in %s", name, point->full_name);

	buffer_free(&names);
	return ok;
}

static bool find_member(struct filter_subject *subject, struct suggestions *suggestions)
{
	const struct value_type *type = subject->type;
	bool is_untagged = type->kind == VALUE_VARIANT && type->flags & VALUE_UNTAGGED;

	for (u32 i = 0; value_has_members(type) && i < type->count; i++) {
		const struct value_member *member = &type->members[i];
		const char *name = is_untagged ? "" : member->name;
		struct filter_subject inner = *subject;

		if (type->kind == VALUE_STRUCT) {
			inner.type = member->type;
			inner.offset += member->offset;
			inner.bit_offset = member->bit_offset;
			inner.bit_size = member->bit_size;
		} else if (!subject_enter(&inner, i)) {
			return false;
		}
		/* Rust calls the parts of a tuple __0, __1 and so on. */
		if (isdigit((u8)*suggestions->typed) && !strncmp(name, "__", 2))
			name += 2;
		if (*name ? !strcmp(name, suggestions->typed) : find_member(&inner, suggestions)) {
			*subject = inner;
			return true;
		}
		if (*name)
			suggestions_consider(suggestions, name);
	}
	return false;
}

static bool is_variants_value(const struct filter_subject *subject)
{
	const struct filter_hop *hop =
		subject->hop_count ? &subject->hops[subject->hop_count - 1] : NULL;

	return hop && hop->type->kind == VALUE_VARIANT && subject->type->size &&
	       hop->type->members[hop->index].type == subject->type;
}

static bool parse_member(struct parser *parser, struct filter_subject *subject)
{
	char name[WORD_SIZE];
	struct spec_word word = take_name(parser, name);
	struct suggestions suggestions = { name };

	if (!strcmp(name, "ustring") && subject->type->kind != VALUE_STRUCT) {
		subject->is_text |=
			subject->type->size == 8 && subject->type->kind != VALUE_STRING &&
			subject->type->kind != VALUE_CHARS && subject->type->kind != VALUE_ARRAY;
		subject->space = SPACE_USER;
		return true;
	}
	/* A variant that holds one value is that value, so size.Some.0 is size.Some. */
	return find_member(subject, &suggestions) ||
	       (!strcmp(name, "0") && is_variants_value(subject)) ||
	       FAIL_AT(parser, word, suggestions_hint(&suggestions),
		       "no member '%s' in the filter's field", name);
}

static bool parse_element(struct parser *parser, struct filter_subject *subject)
{
	static const struct value_type byte = { VALUE_INTEGER, 1, VALUE_SIGNED };
	char digits[WORD_SIZE], *end;
	struct spec_word word = take_name(parser, digits);
	u64 index = strtoull(digits, &end, 0);

	subject_enter_content(subject);

	const struct value_type *type = subject->type;
	const struct value_type *element = type->kind == VALUE_CHARS ? &byte : type->element;
	bool is_apart = type->kind == VALUE_LIST || type->kind == VALUE_STRING;

	if (!is_apart && type->kind != VALUE_CHARS && type->kind != VALUE_ARRAY)
		return FAIL_AT(parser, word, NULL, "the filter's field is not an array");
	if (*end || !*digits ||
	    (is_apart ? !subject_enter(subject, index)
		      : index >= (type->size ?: POINT_FIXED_LIMIT) / (element->size ?: UINT32_MAX)))
		return FAIL_AT(parser, word, NULL, "the filter's array has no such element");
	if (!is_apart) {
		subject->type = element;
		subject->offset += index * element->size;
	}
	return take_token(&parser->next, "]") || expected(parser, "']'");
}

static bool parse_subject(struct parser *parser, struct filter_subject *subject)
{
	char name[WORD_SIZE];
	struct spec_word word = take_name(parser, name);
	const struct point *point = parser->plan->point;
	const struct point_field *field =
		point_find_field(point, name) ?: point_find_field(point, name + (*name == '$'));

	if (!word.length)
		return expected(parser, "a field's name");
	if (field)
		*subject = (struct filter_subject){ field, field->type, .space = SPACE_ANY };
	else if (!find_common(name, subject))
		return fail_field(parser, word, name);
	for (;;) {
		bool is_member = take_token(&parser->next, ".") || take_token(&parser->next, "->");

		if (!is_member && !take_token(&parser->next, "["))
			return true;
		if (!(is_member ? parse_member : parse_element)(parser, subject))
			return false;
	}
}

static bool parse_relation(struct parser *parser, enum relation *relation)
{
	static const char *const symbols[] = { "==", "!=", "<=", ">=", "<", ">", "&", "~" };

	parser->next += skip_spaces(parser->next, 0);
	for (*relation = 0; *relation < ARRAY_SIZE(symbols) && strncmp(parser->next, "&&", 2) != 0;
	     ++*relation) {
		if (take_token(&parser->next, symbols[*relation]))
			return true;
	}
	return expected(parser, "==, !=, <, <=, >, >=, & or ~");
}

/* As in perf, there are no escapes within quotes. The caller frees the literal. */
static bool parse_literal(struct parser *parser, struct comparison *comparison)
{
	parser->next += skip_spaces(parser->next, 0);

	const char *start = parser->next;

	comparison->quoted = *start == '"' || *start == '\'';

	const char *end = comparison->quoted ? strchr(start + 1, *start)
					     : start + strcspn(start, " \t\r\n()&|");

	if (!end)
		return FAIL_AT(parser, word_here(parser, 1), NULL,
			       "a quote in the filter is not closed");
	if (end == start)
		return expected(parser, "a value");
	comparison->literal_word = word_here(parser, end + comparison->quoted - start);
	parser->next = end + comparison->quoted;
	start += comparison->quoted;
	comparison->literal = format_string("%.*s", (int)(end - start), start);
	return true;
}

static bool parse_comparison(struct parser *parser)
{
	struct comparison comparison = { .text = parser->text,
					 word_here(parser, strcspn(parser->next, " =!<>&~")) };

	if (!parse_subject(parser, &comparison.subject))
		return false;
	comparison.relation_word = word_here(parser, 0);
	if (!parse_relation(parser, &comparison.relation))
		return false;
	comparison.relation_word.length =
		parser->next - parser->text - comparison.relation_word.column;
	if (!parse_literal(parser, &comparison))
		return false;
	if (comparison.subject.type->kind == VALUE_POINTER &&
	    (comparison.quoted || comparison.relation == COMPARE_GLOB))
		comparison.subject.is_text = true;

	bool ok = comparison_compile(parser->plan, &comparison, parser->result, parser->error);

	free((char *)comparison.literal);
	return ok;
}

static bool parse_any(struct parser *parser);

static bool parse_term(struct parser *parser)
{
	u8 result = parser->result.base;
	bool ok;

	if (++parser->depth > NESTING_LIMIT)
		return FAIL_AT(parser, word_here(parser, 1), "take some brackets out",
			       "a filter nests at most %d deep", NESTING_LIMIT);
	if (take_token(&parser->next, "!")) {
		ok = parse_term(parser);
		point_plan_add_step(parser->plan,
				    (struct point_step){ ARITH_EQUAL, result, result, POINT_ZERO });
	} else if (take_token(&parser->next, "(")) {
		ok = parse_any(parser) &&
		     (take_token(&parser->next, ")") || expected(parser, "&&, || or ')'"));
	} else {
		ok = parse_comparison(parser);
	}
	parser->depth--;
	return ok;
}

static bool parse_all(struct parser *parser)
{
	bool ok = parse_term(parser);

	while (ok && take_token(&parser->next, "&&")) {
		size_t jump = point_plan_jump_unless(parser->plan, parser->result);

		ok = parse_term(parser);
		point_plan_land(parser->plan, jump);
	}
	return ok;
}

static bool parse_any(struct parser *parser)
{
	bool ok = parse_all(parser);

	while (ok && take_token(&parser->next, "||")) {
		size_t jump = point_plan_jump_if(parser->plan, parser->result);

		ok = parse_all(parser);
		point_plan_land(parser->plan, jump);
	}
	return ok;
}

static const struct operand verdict = { POINT_FIRST_TEMPORARY };

static bool add_filter(struct point_plan *plan, const char *filter, struct error *error)
{
	struct parser parser = { plan, filter, filter, verdict, .error = error };

	plan->steps->flags |= SITE_HAS_FILTER;
	return parse_any(&parser) && (!*parser.next || expected(&parser, "&& or ||"));
}

bool point_plan_finish(struct point_plan *plan, const char *filter, struct error *error)
{
	if (filter && !add_filter(plan, filter, error))
		return false;
	point_plan_end(plan, filter ? verdict : operand_constant(true));
	return true;
}

bool point_plan_complete(struct point_plan *plan, u32 string_limit, const char *filter,
			 void (*put_fields)(struct point_plan *plan, void *context), void *context,
			 struct error *error)
{
	u32 limit = point_string_limit(string_limit);

	if (!filter || limit >= POINT_STRING_LIMIT) {
		plan->string_limit = limit;
		put_fields(plan, context);
		return point_plan_finish(plan, filter, error);
	}
	put_fields(plan, context);
	if (!add_filter(plan, filter, error))
		return false;

	/* A hit that passes drops its strings, and takes them again with the lower limit. */
	size_t passed = point_plan_jump_if(plan, verdict);

	point_plan_end(plan, operand_constant(false));
	point_plan_land(plan, passed);
	point_plan_grow(plan, point_plan_calculate(plan, ARITH_SUBTRACT, operand_constant(0),
						   point_plan_data_size(plan)));

	size_t emptying = plan->step_count - 1;

	plan->string_limit = limit;
	put_fields(plan, context);
	point_plan_end(plan, operand_constant(true));
	plan->steps[emptying].constant = plan->steps->size;
	return true;
}
