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

static bool starts_with_input(const struct type *type);

/* Whether only the start of its text is known at entry. */
static bool is_partly_input(const struct member *member)
{
	return member->kind == MEMBER_VALUE && member->direction == DIRECTION_INHERITED &&
	       !(member->options & MEMBER_NONZERO) && !member->expression &&
	       (member->type->kind == KIND_CHANGED || starts_with_input(member->type));
}

static bool starts_with_input(const struct type *type)
{
	if (type->kind != KIND_STRUCT || !type->members)
		return false;

	const struct member *first = type->members;

	while (is_skipped(first))
		first++;
	return first->direction == DIRECTION_IN || is_partly_input(first);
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
	if (member->kind != MEMBER_VALUE || member->direction < DIRECTION_OUT || is_skipped(member))
		return true;
	if (member->direction != DIRECTION_OUT || member->type->kind != KIND_POINTER ||
	    member->expression || !member->when || member->when->kind != EXPRESSION_CONSTANT ||
	    !member->when->constant || d->limits.shallow)
		return false;

	const struct type *type = member->type->inner;
	u64 address = value_number(value_part(*whole, member->type, member->offset, SIZE_MAX));
	u64 size = type->size;

	if (type->kind == KIND_SIZED && is_known_at_entry(type->length)) {
		size = evaluate(d, type->length);
		type = type->inner;
	}

	struct byte_range range = pieces_memory(d->memory, address, size);

	if (size && range.size == size && starts_with_input(type)) {
		name_member(d, member);
		begin_struct(d, (struct value){ type, address, range.bytes, range.size });
	}
	return false;
}
