/* Structs that come with their size, so that later kernels can add members. */
#include "syscall/decoders/shared.h"

/* The kernel refuses more than a page. */
#define SIZE_LIMIT 4096

void decode_padded(struct decoder *d, struct value value, const struct type *type, size_t size)
{
	u8 bytes[size ?: 1];

	memset(bytes, 0, size);
	if (value.size)
		memcpy(bytes, value.bytes, MIN(value.size, size));
	decode_value(d, (struct value){ type, value.address, bytes, size });
}

void decode_struct_tail(struct decoder *d, u64 address, size_t known, u64 size)
{
	size = MIN(size, SIZE_LIMIT);
	if (size <= known)
		return;

	struct byte_range tail = pieces_memory(d->memory, address + known, size - known);

	if (tail.size == size - known && is_all_zero(tail.bytes, tail.size))
		return;
	write_quiet_field(d->out, "unknown_tail");
	if (tail.size < size - known) {
		if (!write_phrase(d->out, "???"))
			write_address(d->out, address + known, tail.rest);
		return;
	}
	write_begin(d->out, GROUP_PREFACE);
	write_wordf(d->out, "bytes %zu..%llu", known, size - 1);
	write_end(d->out);
	decode_bytes(d, tail.bytes, tail.size, STRING_HEX);
}

void decode_extensible(struct decoder *d, struct value pointer)
{
	const struct type *type = pointer.type->inner->inner;
	u64 address = value_number(pointer), size = d->parameters[0];

	if (!address || size < d->parameters[1] || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct byte_range known = pieces_memory(d->memory, address, MIN(size, type->size));

	if (known.rest != ABSENT_BY_CHOICE)
		return write_address(d->out, address, known.rest);
	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, (struct value){ type, address, known.bytes, known.size });
	decode_struct_tail(d, address, type->size, size);
	write_end(d->out);
}
