/* The oddities of i386's ipc call. */
#include "syscall/decoder.h"

#define VERSION_SHIFT 16

void decode_ipc_call(struct decoder *d, struct value value)
{
	u64 call = value_number(value);

	if (call >> VERSION_SHIFT &&
	    write_phrase(d->out, "%llu<<%d|%u", call >> VERSION_SHIFT, VERSION_SHIFT, (u16)call))
		return;
	decode_value(d, value);
}

/* A, the address that shmat has stored, takes the place of the result. */
void decode_ipc_attached_address(struct decoder *d, struct value value)
{
	decode_number(d, value.type, d->parameters[0]);
}
