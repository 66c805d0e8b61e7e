/* Numbers that netlink's text spells in ways of their own. */
#include <linux/netfilter/nfnetlink.h>

#include "syscall/decoder.h"

/* The parameter is the ticks in a second: 100 or 1000. */
void decode_netlink_ticks(struct decoder *d, struct value value)
{
	u64 ticks = value_number(value), rate = d->parameters[0];

	decode_value(d, value);
	if (ticks && d->out->constants != CONSTANTS_RAW)
		write_comment(d->out, "%llu.%0*llu s", ticks / rate, rate == 100 ? 2 : 3,
			      ticks % rate);
}

void decode_inet_diag_unused_options(struct decoder *d, struct value value)
{
	decode_value(d, value);
	write_comment(d->out, "bits 3..8");
}

static bool write_subsystem_phrase(struct decoder *d, const struct type *names, u8 subsystem)
{
	const char *name = enum_name(names, subsystem);

	if (d->out->constants == CONSTANTS_RAW)
		return write_phrase(d->out, "%#x<<8", subsystem);
	if (d->out->constants == CONSTANTS_NAMED && name)
		return write_phrase(d->out, "%s<<8", name);
	return write_phrase(d->out, "%#x /* %s */<<8", subsystem, name ?: names->names->unknown);
}

/* The upper byte is a subsystem, and the lower one of its messages. */
void decode_netfilter_type(struct decoder *d, struct value value)
{
	const struct type *plain = type_of(d, TYPE_netfilter_plain_type);
	const struct type *subsystems = type_of(d, TYPE_netfilter_subsystem);
	u64 type = field_number(value, "type");

	if (enum_name(plain, type))
		return decode_number(d, plain, type);
	write_begin(d->out, GROUP_OR);
	if (!write_subsystem_phrase(d, subsystems, NFNL_SUBSYS_ID(type)))
		decode_number(d, subsystems, NFNL_SUBSYS_ID(type));
	decode_members(d, value);
	write_end(d->out);
}
