/* Walks the control messages of a struct msghdr. */
#include <sys/param.h>

#include "syscall/decoders/shared.h"

/* The parameter is msg_controllen, which may be more than was captured. */
void decode_control_messages(struct decoder *d, struct value value)
{
	const struct type *header = type_of(d, TYPE_control_header);
	const struct type *message = type_of(d, TYPE_control_message);
	u64 claimed = d->parameters[0];
	size_t offset = 0;

	if (value.size < header->size)
		return write_address(d->out, value.address, ABSENT_BY_CHOICE);

	write_begin(d->out, GROUP_ARRAY);
	while (offset + header->size <= value.size) {
		struct value rest = value_part(value, header, offset, SIZE_MAX);
		u64 length = MIN(field_number(rest, "cmsg_len"), rest.size);
		size_t size = MAX(length, header->size);

		decode_value(d, value_part(rest, message, 0, size));
		offset += roundup(size, d->abi->long_size);
		if (length < header->size)
			break;
	}
	if (offset < value.size)
		write_more(d->out, value.address + offset, ABSENT_UNREADABLE);
	else if (value.size < claimed)
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	write_end(d->out);
}

void decode_control_data(struct decoder *d, struct value value)
{
	const struct type *inner = value.type->inner;
	bool brackets = inner->options & TYPE_SCALAR && !(inner->options & TYPE_BARE);

	if (value.size < d->parameters[0])
		return write_hex_bytes(d, value);
	if (brackets)
		write_begin(d->out, GROUP_POINTEE);
	decode_value(d, value_part(value, inner, 0, inner->size ?: SIZE_MAX));
	if (brackets)
		write_end(d->out);
}

void decode_control_time(struct decoder *d, struct value value)
{
	if (value.size < value.type->size)
		write_word(d->out, "???");
	else
		decode_value(d, value);
}
