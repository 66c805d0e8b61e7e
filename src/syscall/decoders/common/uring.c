#include <string.h>

#include "syscall/decoders/shared.h"

void decode_uring_file(struct decoder *d, struct value value)
{
	u64 file = value_number(value);

	if (!(file & URING_FIXED_FILE))
		return decode_value(d, value);
	write_begin_labelled(d->out, GROUP_CALL, "registered");
	write_member(d, "registered", TYPE_u64, (u32)file);
	write_end(d->out);
}

/* The parameter says that the pointer leads to a message's header, which the kernel changes. */
void decode_uring_vectors(struct decoder *d, struct value value)
{
	u64 address = value_number(value);

	for (const struct piece *given = NULL; (given = pieces_next(&d->at_entry, given));) {
		if (given->kind != PIECE_MEMORY || (d->parameters[0] && given->key == address))
			continue;

		struct byte_range now = pieces_memory(&d->at_exit, given->key, given->size);

		if (now.size && memcmp(now.bytes, piece_bytes(given), now.size) != 0)
			return write_address(d->out, address, ABSENT_UNCAPTURED);
	}
	decode_value(d, value);
}
