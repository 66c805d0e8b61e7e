/* Extensible structs whose first member is their size. */
#include <sys/param.h>

#include "syscall/decoders/shared.h"

/* A is the size, and B that of the first version. Of a smaller struct, only the size is shown. */
void decode_sized_request(struct decoder *d, struct value value)
{
	const struct type *type = value.type->inner->inner;
	u64 address = value_number(value), size = d->parameters[0];
	bool valid = size >= d->parameters[1];

	if (!address || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct byte_range head = pieces_memory(d->memory, address, sizeof(u32));

	if (head.rest != ABSENT_BY_CHOICE)
		return write_address(d->out, address, head.rest);

	struct byte_range known =
		valid ? pieces_memory(d->memory, address, MIN(size, type->size)) : head;
	struct byte_range shown = known.rest == ABSENT_BY_CHOICE ? known : head;

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, (struct value){ type, address, shown.bytes, shown.size });
	if (valid)
		decode_struct_tail(d, address,
				   known.rest == ABSENT_BY_CHOICE ? type->size : head.size, size);
	write_end(d->out);
}
