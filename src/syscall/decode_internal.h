/* The parts of the generic decoder, for one another. */
#pragma once

#include "syscall/decoder.h"

/* Writes what the call's description says for d->part, which is not CALL_RESULT. */
void decode_arguments(struct decoder *d);

/* Writes the result, and any note. */
void decode_result(struct decoder *d);

void decode_scalar(struct decoder *d, const struct type *type, u64 number);
void decode_descriptor(struct decoder *d, const struct type *type, int number);
void decode_task_id(struct decoder *d, const struct type *type, int number);

/* Returns NULL unless it was captured, with at least so many bytes. */
const struct piece *decoder_piece(struct decoder *d, enum piece_kind kind, u64 key,
				  size_t least_size);

void decode_chars(struct decoder *d, const struct type *type, struct byte_range range, u64 length);

/* Writes a member's value, as `memory` has it. */
void decode_member_from(struct decoder *d, const struct member *member, const struct value *whole,
			struct pieces *memory);

/* Writes what the call has made of an `inout` member. */
void decode_change(struct decoder *d, const struct member *member, const struct value *whole);

/* What a walk does at each value, result or note. Returns false to end the walk. */
typedef bool member_action(struct decoder *d, const struct member *member,
			   const struct value *whole);

/* Whether it points to inputs and outputs that cannot be had, and so is an address from the start.
 */
bool leads_nowhere(struct decoder *d, const struct member *member, const struct value *whole);

member_action decode_unusual_member, decode_leading_inputs;
bool walk_branch(struct decoder *d, const struct member *member, const struct value *whole,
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

static inline void name_member(struct decoder *d, const struct member *member)
{
	bool renamed = member->options & MEMBER_RENAMED && d->out->for_people;

	d->out->ops->field(d->out, renamed ? member->text_name : member->name,
			   member->options & MEMBER_QUIET   ? FIELD_QUIET
			   : member->options & MEMBER_NAMED ? FIELD_NAMED
							    : FIELD_PLAIN);
}

static inline bool is_present(const struct member *member, const struct value *whole)
{
	if (member->expression || member->options & MEMBER_ZEROED)
		return true;
	if (member->type->options & TYPE_SCALAR && !(member->options & MEMBER_PADDED))
		return member->offset + member->type->size <= whole->size;
	return member->offset < whole->size;
}

static inline u64 address_in(const struct member *member, const struct value *whole)
{
	return value_number(value_part(*whole, member->type, member->offset, SIZE_MAX));
}

/* Whether decode_scalar() takes it. */
static inline bool is_number(const struct type *type)
{
	return type->kind <= KIND_SWAPPED || type->kind == KIND_POINTER;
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
