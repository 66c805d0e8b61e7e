/* Which of a call's arguments are written at its entry and which at its exit, and its result. */
#include "syscall/decode_internal.h"

static bool is_output(const struct member *member)
{
	return member->kind == MEMBER_VALUE && member->direction >= DIRECTION_OUT;
}

static void write_dead_end(struct decoder *d, const struct member *member,
			   const struct value *whole)
{
	name_member(d, member);
	write_address(d->out, address_in(member, whole),
		      d->limits.shallow ? ABSENT_BY_CHOICE : ABSENT_UNREADABLE);
}

static bool decode_entry_argument(struct decoder *d, const struct member *member,
				  const struct value *whole)
{
	if (member->kind == MEMBER_NOTE)
		d->unfinished = true;
	if (!is_output(member))
		return decode_member(d, member, whole);
	if (leads_nowhere(d, member, whole)) {
		write_dead_end(d, member, whole);
		return true;
	}

	d->unfinished = true;
	if (member->options & MEMBER_HIDDEN)
		return true;
	if (member->direction == DIRECTION_BOTH) {
		name_member(d, member);
		decode_member_from(d, member, whole, &d->at_entry);
	}
	return d->part == CALL_SHOWN_INPUTS;
}

static bool decode_exit_argument(struct decoder *d, const struct member *member,
				 const struct value *whole)
{
	if (!d->muted)
		return decode_member(d, member, whole);
	if (!is_output(member) || member->options & MEMBER_HIDDEN ||
	    leads_nowhere(d, member, whole))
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
	case CALL_SHOWN_INPUTS:
		return walk_struct(d, arguments, decode_entry_argument);
	case CALL_EXIT_ARGUMENTS:
		d->muted = true;
		return walk_struct(d, arguments, decode_exit_argument);
	case CALL_LEADING_INPUTS:
		return walk_struct(d, arguments, decode_leading_inputs);
	case CALL_INPUTS:
		return walk_struct(d, arguments, decode_input);
	default:
		return walk_struct(d, arguments, decode_member);
	}
}

/* A faked result can be too large for a descriptor, and must not pass for its lower half. */
static void write_result(struct decoder *d, const struct type *type)
{
	s64 result = call_result(d);

	if (type->kind == KIND_DESCRIPTOR && result != (int)result &&
	    d->abi->long_size > sizeof(int))
		write_number(d->out, result, NUMBER_SIGNED);
	else
		decode_number(d, type, result);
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
			write_result(d, member->type);
		else
			write_number(d->out, call_result(d), NUMBER_UNSIGNED);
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
		write_number(d->out, call_result(d), NUMBER_UNSIGNED);
}
