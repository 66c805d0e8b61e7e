/*
 * The inputs that a struct of inputs and outputs starts with, for the line of a call that is still
 * running. What is written here is the start of what the call's exit writes; its groups stay open.
 */
#include "syscall/decode_internal.h"

static bool is_known_at_entry(const struct expression *expression)
{
	return !expression ||
	       (expression->kind != EXPRESSION_RESULT && expression->kind != EXPRESSION_OK &&
		is_known_at_entry(expression->left) && is_known_at_entry(expression->right));
}

static bool is_skipped(const struct member *member)
{
	return member->kind == MEMBER_VALUE && member->options & MEMBER_HIDDEN;
}

static bool points_to_mixture(const struct member *member)
{
	return member->direction == DIRECTION_OUT && member->type->kind == KIND_POINTER &&
	       !member->expression && !is_skipped(member) && member->when &&
	       member->when->kind == EXPRESSION_CONSTANT && member->when->constant;
}

bool leads_nowhere(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (!points_to_mixture(member) || type_captured(member->type->inner)->kind == KIND_ARRAY)
		return false;

	u64 address = address_in(member, whole);

	return !address || d->limits.shallow ||
	       pieces_memory(&d->at_entry, address, 1).rest == ABSENT_UNREADABLE;
}

/* For `if $ok { a: changed(T) } else { a: in T }`, where both start with what `a` was. */
static bool branches_start_alike(const struct member *member)
{
	const struct member *then = member->then, *otherwise = member->otherwise;

	return member->kind == MEMBER_IF && then && otherwise && then->kind == MEMBER_VALUE &&
	       otherwise->direction == DIRECTION_IN &&
	       type_captured(then->type)->kind == KIND_CHANGED &&
	       !strcmp(then->name, otherwise->name);
}

static bool starts_with_input(const struct type *type);

/* Whether only the start of its text is known at entry. */
static bool is_partly_input(const struct member *member)
{
	return member->kind == MEMBER_VALUE && member->direction == DIRECTION_INHERITED &&
	       !(member->options & MEMBER_NONZERO) && !member->expression &&
	       starts_with_input(member->type);
}

static bool starts_with_input(const struct type *type)
{
	if (type->kind != KIND_STRUCT || !type->members)
		return type->kind == KIND_CHANGED;

	const struct member *first = type->members;

	while (is_skipped(first))
		first++;
	if (first->kind == MEMBER_IF && first->then && is_known_at_entry(first->expression))
		first = first->then;
	return first->direction == DIRECTION_IN || is_partly_input(first) ||
	       branches_start_alike(first);
}

static void begin_struct(struct decoder *d, struct value value);

static void begin_member(struct decoder *d, const struct member *member, const struct value *whole)
{
	const struct type *type = member->type;

	if (!(type->options & TYPE_BARE))
		name_member(d, member);
	if (type->kind == KIND_CHANGED)
		decode_value(d, value_part(*whole, type->inner, member->offset, type->size));
	else
		begin_struct(d, value_part(*whole, type, member->offset, type->size));
}

/* Returns false at the first member that is no input. */
static bool write_inputs(struct decoder *d, const struct member *member, const struct value *whole)
{
	for (; member && member->kind != MEMBER_END; member++) {
		if (branches_start_alike(member)) {
			decode_member(d, member->otherwise, whole);
			return false;
		}
		if (member->kind == MEMBER_IF || member->kind == MEMBER_SWITCH) {
			if (!is_known_at_entry(member->expression) ||
			    !write_inputs(d, chosen_branch(d, member), whole))
				return false;
		} else if (member->direction == DIRECTION_IN || is_skipped(member)) {
			decode_member(d, member, whole);
		} else {
			if (is_partly_input(member) && is_present(member, whole))
				begin_member(d, member, whole);
			return false;
		}
	}
	return true;
}

static void begin_struct(struct decoder *d, struct value value)
{
	struct scope scope = { d->scope, d->memory, value };

	if (!(value.type->options & TYPE_BARE))
		write_begin(d->out, GROUP_STRUCT);
	d->scope = &scope;
	write_inputs(d, value.type->members, &scope.value);
	d->scope = scope.outer;
}

bool decode_leading_inputs(struct decoder *d, const struct member *member,
			   const struct value *whole)
{
	if (member->kind != MEMBER_VALUE || member->direction < DIRECTION_OUT ||
	    is_skipped(member) || leads_nowhere(d, member, whole))
		return true;
	if (member->options & MEMBER_ANNOUNCED) {
		name_member(d, member);
		write_word(d->out, "");
		return false;
	}
	if (!points_to_mixture(member))
		return false;

	const struct type *type = member->type->inner;
	u64 address = address_in(member, whole);
	u64 size = type->size;

	if (type->kind == KIND_SIZED && is_known_at_entry(type->length)) {
		size = evaluate(d, type->length);
		type = type->inner;
	}

	struct byte_range range = pieces_memory(d->memory, address, size);

	if (!size || range.size != size || !starts_with_input(type))
		return false;
	name_member(d, member);
	if (type->kind == KIND_CHANGED) {
		write_begin(d->out, GROUP_POINTEE);
		decode_value(d, (struct value){ type->inner, address, range.bytes, range.size });
	} else {
		begin_struct(d, (struct value){ type, address, range.bytes, range.size });
	}
	return false;
}
