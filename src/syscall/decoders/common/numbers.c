/* Numbers that many families share, and that need more than a table of names. */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "event/names.h"
#include "syscall/decoders/shared.h"

/* All ones means "no id", or "leave it unchanged". */
void decode_id(struct decoder *d, struct value value)
{
	u64 id = value_number(value);

	if (id == extend(UINT64_MAX, value.size, false))
		write_number(d->out, -1, NUMBER_SIGNED);
	else
		write_number(d->out, id, NUMBER_UNSIGNED);
}

static void write_makedev(struct decoder *d, struct value value)
{
	write_begin_labelled(d->out, GROUP_CALL, "makedev");
	write_member(d, "major", TYPE_x32, major(value_number(value)));
	write_member(d, "minor", TYPE_x32, minor(value_number(value)));
	write_end(d->out);
}

void decode_device(struct decoder *d, struct value value)
{
	write_forms(d, value, write_hex_number, write_makedev);
}

void decode_pointer_when(struct decoder *d, struct value pointer, bool follows)
{
	if (follows)
		decode_value(d, pointer);
	else
		write_address(d->out, value_number(pointer), ABSENT_BY_CHOICE);
}

void decode_errno(struct decoder *d, struct value value)
{
	u64 number = extend(value_number(value), value.size, false);

	write_constant(d->out, (struct constant){ number, NUMBER_UNSIGNED, error_name(number) });
}

void decode_negative_errno(struct decoder *d, struct value value)
{
	u64 number = value_number(value);
	const char *name = error_name(-number);
	char negated[32];

	if (name)
		snprintf(negated, sizeof(negated), "-%s", name);
	write_constant(d->out, (struct constant){ number, NUMBER_SIGNED, name ? negated : NULL });
}
