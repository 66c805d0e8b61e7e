/* Numbers that many families share, and that need more than a table of names. */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "event/names.h"
#include "syscall/decoder.h"

/* All ones means "no id", or "leave it unchanged". */
void decode_id(struct decoder *d, struct value value)
{
	u64 id = value_number(value);

	if (id == extend(UINT64_MAX, value.size, false))
		write_number(d->out, -1, NUMBER_SIGNED);
	else
		write_number(d->out, id, NUMBER_UNSIGNED);
}

void decode_device(struct decoder *d, struct value value)
{
	u64 device = value_number(value);

	if (d->out->constants != CONSTANTS_NAMED)
		write_number(d->out, device, NUMBER_HEX);
	if (d->out->constants == CONSTANTS_RAW)
		return;
	if (d->out->constants == CONSTANTS_BOTH)
		write_begin(d->out, GROUP_COMMENT);
	write_begin_labelled(d->out, GROUP_CALL, "makedev");
	write_field(d->out, "major");
	write_number(d->out, major(device), NUMBER_HEX);
	write_field(d->out, "minor");
	write_number(d->out, minor(device), NUMBER_HEX);
	write_end(d->out);
	if (d->out->constants == CONSTANTS_BOTH)
		write_end(d->out);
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
