/* Generic netlink numbers its families as they register, so the stream has their names. */
#include "syscall/decoder.h"

void decode_genl_family(struct decoder *d, struct value value)
{
	u64 id = value_number(value);
	const char *name = enum_name(value.type, id)
				   ?: defined_name(d->call->definitions, DEFINE_NETLINK_FAMILY, id);

	write_constant(d->out,
		       (struct constant){ id, NUMBER_HEX, name, value.type->names->unknown });
}
