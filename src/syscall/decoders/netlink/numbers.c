/* Numbers that netlink's text spells in ways of their own. */
#include <linux/netfilter/nfnetlink.h>
#include <stdio.h>

#include "syscall/decoders/shared.h"

/* The parameter is the ticks in a second: 100 or 1000. */
void decode_netlink_ticks(struct decoder *d, struct value value)
{
	int digits = d->parameters[0] == 100 ? 2 : 3;

	decode_value(d, value);
	write_seconds_comment(d, "", value_number(value), digits);
}

static const char *constant_in(const char *formula, struct spelling *room)
{
	const char *start = formula + strcspn(formula, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");

	snprintf(room->text, sizeof(room->text), "%.*s", (int)strcspn(start, "-)"), start);
	return room->text;
}

void decode_formulas(struct decoder *d, struct value value)
{
	const char *name =
		value.type->kind == KIND_ENUM ? enum_name(value.type, value_number(value)) : NULL;
	struct spelling rooms[FLAG_NAME_LIMIT];
	struct flags flags;

	if (d->out->for_people || (!name && value.type->kind != KIND_FLAGS))
		return decode_value(d, value);
	if (name)
		return write_constant(d->out, (struct constant){ value_number(value), NUMBER_HEX,
								 constant_in(name, rooms) });
	flags_split(value.type, value_number(value), &flags);
	for (unsigned int i = 0; i < flags.count; i++)
		flags.names[i] = constant_in(flags.names[i], &rooms[i]);
	write_flags(d->out, &flags);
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
