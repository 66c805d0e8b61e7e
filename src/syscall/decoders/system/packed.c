/* Numbers that pack several fields. */
#include <linux/ioprio.h>
#include <linux/quota.h>

#include "syscall/decoders/shared.h"

/*
 * -X raw and -X verbose show the number whole, not field by field. A asks for decimal, and B says
 * that zero has no name.
 */
void decode_packed(struct decoder *d, struct value value)
{
	u64 number = value_number(value);
	bool has_no_names = !number && d->parameters[1];

	if (d->out->constants == CONSTANTS_NAMED)
		return decode_value(d, value);
	write_number(d->out, number, d->parameters[0] ? NUMBER_UNSIGNED : NUMBER_HEX);
	if (d->out->constants == CONSTANTS_RAW || has_no_names)
		return;
	write_begin(d->out, GROUP_COMMENT);
	decode_names_only(d, value);
	write_end(d->out);
}

/* A join whose last part is shown even if it is zero: permissions, a priority or a command. */
void decode_flags_and_number(struct decoder *d, struct value value)
{
	u64 number = value_number(value);

	write_begin(d->out, GROUP_OR);
	for (const struct member *part = value.type->members; part->kind != MEMBER_END; part++) {
		u64 bits = number & evaluate(d, part->expression);

		if (bits || part[1].kind == MEMBER_END)
			decode_number(d, part->type, bits);
	}
	write_end(d->out);
}

void decode_lowest_bit(struct decoder *d, struct value value)
{
	write_number(d->out, value_number(value) & 1, NUMBER_UNSIGNED);
}

void decode_quota_operation(struct decoder *d, struct value value)
{
	u64 operation = value_number(value);

	write_begin_labelled(d->out, GROUP_CALL, "QCMD");
	write_member(d, "cmd", TYPE_quota_command, operation >> SUBCMDSHIFT);
	write_member(d, "type", TYPE_quota_type, operation & SUBCMDMASK);
	write_end(d->out);
}

static void write_priority_parts(struct decoder *d, struct value value)
{
	u32 priority = value_number(value);

	write_begin_labelled(d->out, GROUP_CALL, "IOPRIO_PRIO_VALUE");
	write_member(d, "class", TYPE_ioprio_class, priority >> IOPRIO_CLASS_SHIFT);
	write_member(d, "data", TYPE_u64, priority & IOPRIO_PRIO_MASK);
	write_end(d->out);
}

void decode_ioprio(struct decoder *d, struct value value)
{
	write_forms(d, value, decode_value, write_priority_parts);
}

/* The result has shown the number already. */
void decode_ioprio_note(struct decoder *d, struct value value)
{
	if (d->out->constants != CONSTANTS_RAW || !d->out->for_people)
		write_priority_parts(d, value);
}
