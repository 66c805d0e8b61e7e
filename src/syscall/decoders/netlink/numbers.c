/* Numbers that netlink's text spells in ways of their own. */
#include <linux/netfilter/nfnetlink.h>

#include "syscall/decoders/shared.h"

/* The parameter is the ticks in a second: 100 or 1000. */
void decode_netlink_ticks(struct decoder *d, struct value value)
{
	int digits = d->parameters[0] == 100 ? 2 : 3;

	decode_value(d, value);
	write_seconds_comment(d, "", value_number(value), digits);
}

void decode_inet_diag_unused_options(struct decoder *d, struct value value)
{
	decode_value(d, value);
	write_comment(d->out, "bits 3..8");
}

/* The upper byte is a subsystem, and the lower one of its messages. */
void decode_netfilter_type(struct decoder *d, struct value value)
{
	const struct type *plain = type_of(d, TYPE_netfilter_plain_type);
	u64 type = field_number(value, "type");

	if (enum_name(plain, type))
		return decode_number(d, plain, type);
	write_begin(d->out, GROUP_OR);
	if (!write_phrase(d->out, "%s<<8",
			  spell_constant(d, TYPE_netfilter_subsystem, NFNL_SUBSYS_ID(type)).text))
		decode_as(d, TYPE_netfilter_subsystem, NFNL_SUBSYS_ID(type));
	decode_members(d, value);
	write_end(d->out);
}
