/* File handles. */
#include <sys/param.h>

#include "syscall/decoder.h"

/* The parameters are the length that the handle claims, and the most that the kernel accepts. */
void decode_file_handle_bytes(struct decoder *d, struct value value)
{
	u64 claimed = d->parameters[0];
	size_t size = MIN(claimed, d->parameters[1]);
	u64 address = value_number(value);
	struct byte_range range = pieces_memory(d->memory, address, size);

	if (range.size == size)
		write_string(d->out, range.bytes, size,
			     STRING_HEX | (size < claimed ? STRING_CUT : 0));
	else if (range.rest != ABSENT_UNREADABLE || !write_phrase(d->out, "???"))
		write_address(d->out, address, range.rest);
}
