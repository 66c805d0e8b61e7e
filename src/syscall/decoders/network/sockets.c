/* The irregular arguments of the socket calls. */
#include "syscall/decoders/shared.h"

#define SOCKET_KIND_MASK 0xf

/* A kind without a name is shown among the unknown flags. */
void decode_socket_type(struct decoder *d, struct value value)
{
	u64 type = value_number(value);

	if (enum_name(type_of(d, TYPE_socket_kind), type & SOCKET_KIND_MASK))
		decode_value(d, value);
	else
		decode_as(d, TYPE_socket_flags, type);
}

/* decode_capped_array() leaves the array's budget to its caller. */
void decode_sent_messages(struct decoder *d, struct value value)
{
	d->budget = call_succeeded(d) ? call_result(d) : 0;
	decode_value(d, value);
}
