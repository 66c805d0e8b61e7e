/* The arguments of socket(). */
#include "syscall/decoder.h"

#define SOCKET_KIND_MASK 0xf

/* A kind without a name is shown among the unknown flags. */
void decode_socket_type(struct decoder *d, struct value value)
{
	u64 type = value_number(value);

	if (enum_name(type_of(d, TYPE_socket_kind), type & SOCKET_KIND_MASK))
		decode_value(d, value);
	else
		decode_number(d, type_of(d, TYPE_socket_flags), type);
}
