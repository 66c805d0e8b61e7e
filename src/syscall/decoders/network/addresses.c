/* What is irregular in socket addresses. */
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "syscall/decoder.h"

void decode_sockaddr(struct decoder *d, struct value value)
{
	value.size = MIN(value.size, evaluate(d, value.type->length));
	if (value.size < sizeof(sa_family_t))
		return write_address(d->out, value.address, ABSENT_BY_CHOICE);
	decode_value(d, value);
}

/* A first NUL marks an abstract name, in which every byte counts. */
void decode_unix_path(struct decoder *d, struct value value)
{
	if (value.size && !value.bytes[0])
		write_string(d->out, value.bytes + 1, value.size - 1, STRING_ABSTRACT);
	else
		write_string(d->out, value.bytes, strnlen((const char *)value.bytes, value.size),
			     0);
}
