/* Walks a description: the members of a call or a struct, and the type of each. */
#include <sys/param.h>

#include "syscall/decode_internal.h"

/* What a walk does at each value, result or note. Returns false to end the walk. */
typedef bool member_action(struct decoder *d, const struct member *member,
			   const struct value *whole);

static const struct member *chosen_arm(struct decoder *d, const struct member *member)
{
	u64 key = evaluate(d, member->expression);
	size_t low = 0, high = member->arm_count;

	while (low < high) {
		const struct arm *arm = &member->arms[low + (high - low) / 2];

		if (key < arm->low)
			high = arm - member->arms;
		else if (key > arm->high)
			low = arm - member->arms + 1;
		else
			return arm->members;
	}
	return member->otherwise;
}

static bool walk_branch(struct decoder *d, const struct member *member, const struct value *whole,
			member_action *action);

/* Inlined, so that the action is called directly where there is no branch. */
static inline __attribute__((always_inline)) bool walk(struct decoder *d,
						       const struct member *member,
						       const struct value *whole,
						       member_action *action)
{
	for (; member && member->kind != MEMBER_END; member++) {
		bool branches = member->kind == MEMBER_IF || member->kind == MEMBER_SWITCH;

		if (!(branches ? walk_branch(d, member, whole, action) : action(d, member, whole)))
			return false;
	}
	return true;
}

static bool walk_branch(struct decoder *d, const struct member *member, const struct value *whole,
			member_action *action)
{
	if (member->kind == MEMBER_SWITCH)
		return walk(d, chosen_arm(d, member), whole, action);
	return walk(d, evaluate(d, member->expression) ? member->then : member->otherwise, whole,
		    action);
}

static inline __attribute__((always_inline)) void walk_struct(struct decoder *d, struct value value,
							      member_action *action)
{
	struct scope scope = { d->scope,
			       d->memory,
			       { value.type, value.address, value.bytes, value.size } };

	d->scope = &scope;
	walk(d, value.type->members, &scope.value, action);
	d->scope = scope.outer;
}

/* Writes a member, as `memory` has it. */
static void decode_member_from(struct decoder *d, const struct member *member,
			       const struct value *whole, struct pieces *memory)
{
	struct pieces *outer = d->memory;

	d->memory = memory;
	d->member = member;
	if (member->expression) {
		decode_number(d, member->type, evaluate(d, member->expression));
	} else {
		struct value value = value_part(*whole, member->type, member->offset,
						member->type->size ?: SIZE_MAX);

		if (memory != outer && value.address)
			value = value_in_memory(d, member->type, value.address);
		if (value.size || !member->type->size)
			decode_value(d, value);
		else
			write_address(d->out, value.address, ABSENT_UNCAPTURED);
	}
	d->memory = outer;
}

static bool is_written(struct decoder *d, const struct member *member)
{
	struct pieces *outer = d->memory;

	d->memory = &d->at_exit;

	bool written = member->when ? evaluate(d, member->when) : call_succeeded(d);

	d->memory = outer;
	return written;
}

static void name_member(struct decoder *d, const struct member *member)
{
	d->out->ops->field(d->out, member->name,
			   member->options & MEMBER_QUIET   ? FIELD_QUIET
			   : member->options & MEMBER_NAMED ? FIELD_NAMED
							    : FIELD_PLAIN);
}

static void decode_output(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (is_written(d, member) || type_captured(member->type)->kind != KIND_POINTER)
		return decode_member_from(d, member, whole, &d->at_exit);

	u64 address =
		member->expression
			? evaluate(d, member->expression)
			: value_number(value_part(*whole, member->type, member->offset, SIZE_MAX));

	write_address(d->out, address, ABSENT_BY_CHOICE);
}

/* Whether a pointer's target was shown at entry, so that there is something to compare with. */
static bool was_followed(struct decoder *d, const struct type *pointer, u64 address)
{
	size_t size = pointer->inner->size;

	return address && !d->limits.shallow &&
	       pieces_memory(&d->at_entry, address, size).size == size;
}

static void decode_change(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (member->type->kind == KIND_CUSTOM)
		return decode_member_from(d, member, whole, &d->at_exit);
	if (!is_written(d, member))
		return;
	if (member->type->kind == KIND_POINTER && !member->expression &&
	    !was_followed(d, member->type,
			  value_number(value_part(*whole, member->type, member->offset, SIZE_MAX))))
		return;
	write_changed(d->out);
	decode_member_from(d, member, whole, &d->at_exit);
}

/* Whether decode_scalar() takes it. */
static inline bool is_number(const struct type *type)
{
	return type->kind <= KIND_SWAPPED || type->kind == KIND_POINTER;
}

static bool is_present(const struct member *member, const struct value *whole)
{
	if (member->expression)
		return true;
	if (member->type->options & TYPE_SCALAR || member->type->kind == KIND_POINTER)
		return member->offset + member->type->size <= whole->size;
	return member->offset < whole->size;
}

static bool is_zero(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (member->expression)
		return !evaluate(d, member->expression);

	struct value value =
		value_part(*whole, member->type, member->offset, member->type->size ?: SIZE_MAX);

	if (member->direction == DIRECTION_IN && value.address) {
		struct span old = pieces_memory(&d->at_entry, value.address, value.size);

		return old.size == value.size && is_all_zero(old.bytes, old.size);
	}
	return is_all_zero(value.bytes, value.size);
}

static bool decode_unusual_member(struct decoder *d, const struct member *member,
				  const struct value *whole)
{
	if (member->kind == MEMBER_MORE)
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	if (member->kind != MEMBER_VALUE || member->options & MEMBER_HIDDEN ||
	    !is_present(member, whole) ||
	    (member->options & MEMBER_NONZERO && is_zero(d, member, whole)))
		return true;

	/* A struct without braces lends its members to this one. */
	if (member->type->kind != KIND_STRUCT || !(member->type->options & TYPE_BARE))
		name_member(d, member);
	if (member->direction == DIRECTION_OUT) {
		decode_output(d, member, whole);
		return true;
	}
	decode_member_from(d, member, whole,
			   member->direction == DIRECTION_INHERITED ? d->memory : &d->at_entry);
	if (member->direction == DIRECTION_BOTH && member->type->kind != KIND_CUSTOM)
		decode_change(d, member, whole);
	return true;
}

/* Most members are numbers or pointers that are always there, and only read. */
static inline bool decode_member(struct decoder *d, const struct member *member,
				 const struct value *whole)
{
	const struct type *type = member->type;

	if (member->kind != MEMBER_VALUE || member->direction != DIRECTION_INHERITED ||
	    member->options || member->expression || !is_number(type) ||
	    member->offset + type->size > whole->size)
		return decode_unusual_member(d, member, whole);
	write_field(d->out, member->name);
	d->member = member;
	decode_scalar(d, type,
		      read_number(whole->bytes + member->offset, type->size,
				  type->options & TYPE_SIGNED));
	return true;
}

static bool is_output(const struct member *member)
{
	return member->kind == MEMBER_VALUE && member->direction >= DIRECTION_OUT;
}

static bool decode_entry_argument(struct decoder *d, const struct member *member,
				  const struct value *whole)
{
	if (member->kind == MEMBER_NOTE)
		d->unfinished = true;
	if (!is_output(member))
		return decode_member(d, member, whole);

	d->unfinished = true;
	if (member->options & MEMBER_HIDDEN)
		return true;
	if (member->direction == DIRECTION_BOTH) {
		name_member(d, member);
		decode_member_from(d, member, whole, &d->at_entry);
	}
	return false;
}

static bool decode_exit_argument(struct decoder *d, const struct member *member,
				 const struct value *whole)
{
	if (!d->muted)
		return decode_member(d, member, whole);
	if (!is_output(member) || member->options & MEMBER_HIDDEN)
		return true;
	d->muted = false;
	if (member->direction == DIRECTION_OUT)
		return decode_member(d, member, whole);
	decode_change(d, member, whole);
	return true;
}

static bool decode_input(struct decoder *d, const struct member *member, const struct value *whole)
{
	if (member->kind == MEMBER_VALUE && member->direction != DIRECTION_OUT &&
	    is_present(member, whole)) {
		name_member(d, member);
		decode_member_from(d, member, whole, &d->at_entry);
	}
	return true;
}

void decode_arguments(struct decoder *d)
{
	struct value arguments = call_arguments(d);

	switch (d->part) {
	case CALL_ENTRY_ARGUMENTS:
		return walk_struct(d, arguments, decode_entry_argument);
	case CALL_EXIT_ARGUMENTS:
		d->muted = true;
		return walk_struct(d, arguments, decode_exit_argument);
	case CALL_INPUTS:
		return walk_struct(d, arguments, decode_input);
	default:
		return walk_struct(d, arguments, decode_member);
	}
}

/* Here `muted` means that the result has been written. The first one that applies counts. */
static bool decode_result_member(struct decoder *d, const struct member *member,
				 const struct value *whole)
{
	if (member->kind != MEMBER_RESULT && member->kind != MEMBER_NOTE)
		return true;

	d->memory = &d->at_exit;
	if (!d->muted) {
		d->muted = true;
		if (member->kind == MEMBER_RESULT)
			decode_number(d, member->type, call_result(d));
		else
			write_number(d->out, call_result(d), NUMBER_SIGNED);
	}
	if (member->kind == MEMBER_NOTE) {
		write_begin(d->out, GROUP_NOTE);
		if (member->name)
			name_member(d, member);
		decode_member_from(d, member, whole, &d->at_exit);
		write_end(d->out);
	}
	d->memory = &d->at_entry;
	return true;
}

void decode_result(struct decoder *d)
{
	d->muted = false;
	walk_struct(d, call_arguments(d), decode_result_member);
	if (!d->muted)
		write_number(d->out, call_result(d), NUMBER_SIGNED);
}

void decode_members(struct decoder *d, struct value value)
{
	while (value.type->kind != KIND_STRUCT)
		value.type = value.type->inner;
	walk_struct(d, value, decode_member);
}

void decode_field(struct decoder *d, struct value value, const char *name)
{
	struct scope scope = { d->scope, d->memory, value };
	struct value field = value_field(value, name);

	if (!field.size)
		return;
	d->scope = &scope;
	write_field(d->out, name);
	decode_value(d, field);
	d->scope = scope.outer;
}

static inline void decode_struct(struct decoder *d, struct value value)
{
	if (value.type->options & TYPE_BARE)
		return walk_struct(d, value, decode_member);
	write_begin_labelled(d->out, value.type->label ? GROUP_CALL : GROUP_STRUCT,
			     value.type->label);
	walk_struct(d, value, decode_member);
	write_end(d->out);
}

static inline void decode_changed(struct decoder *d, struct value value)
{
	struct pieces *memory = d->memory;

	value.type = value.type->inner;
	d->memory = &d->at_entry;

	struct value old = value_in_memory(d, value.type, value.address);

	if (old.size && value_number(old) != value_number(value)) {
		decode_value(d, old);
		write_changed(d->out);
	}
	d->memory = memory;
	decode_value(d, value);
}

static inline void decode_custom(struct decoder *d, struct value value)
{
	const struct type *type = value.type;

	for (size_t i = 0; i < CUSTOM_PARAMETER_LIMIT; i++)
		d->parameters[i] = type->parameters[i] ? evaluate(d, type->parameters[i]) : 0;
	value.type = type->inner;
	type->decoder(d, value);
}

static inline void decode_embedded_sequence(struct decoder *d, struct value value)
{
	const struct type *type = value.type;
	u64 unit = type->kind == KIND_ARRAY ? type->inner->size : 1;
	u64 room = type->kind == KIND_BITSET ? 8 * value.size : value.size / unit;
	u64 length = type->length ? MIN(evaluate(d, type->length), room) : room;

	decode_sequence(d, type, value.address,
			(struct span){ value.bytes, value.size, ABSENT_BY_CHOICE }, length);
}

void decode_unpacked(struct decoder *d, const struct type *type, u64 address, const u8 *bytes,
		     size_t size)
{
	struct value value = { type, address, bytes, size };

	switch (type->kind) {
	case KIND_STRUCT:
		return decode_struct(d, value);
	case KIND_SIZED:
		value.size = MIN(value.size, evaluate(d, value.type->length));
		value.type = value.type->inner;
		return decode_value(d, value);
	case KIND_CHAIN:
		return decode_bytes(d, value.bytes, value.size, STRING_HEX);
	case KIND_CHARS:
	case KIND_ARRAY:
	case KIND_BITSET:
		return decode_embedded_sequence(d, value);
	case KIND_CHANGED:
		return decode_changed(d, value);
	case KIND_CUSTOM:
		return decode_custom(d, value);
	case KIND_WRAPPER:
		write_begin_labelled(d->out, GROUP_WRAPPER, value.type->label);
		value.type = value.type->inner;
		decode_value(d, value);
		return write_end(d->out);
	default:
		return decode_scalar(d, value.type, value_number(value));
	}
}

void decode_number(struct decoder *d, const struct type *type, u64 number)
{
	decode_value(d, (struct value){ type, 0, (const u8 *)&number,
					MIN(type->size ?: sizeof(number), sizeof(number)) });
}
