/* Values that have fewer bytes than their type; see short_values.calls. */
#include <string.h>
#include <sys/param.h>

#include "syscall/decoder.h"

#define EXTENDED_SIZE_LIMIT 512

void decode_zero_extended(struct decoder *d, struct value value)
{
	const struct type *inner = value.type->inner;
	u8 bytes[EXTENDED_SIZE_LIMIT] = { 0 };
	size_t size = MIN(inner->size, sizeof(bytes));

	memcpy(bytes, value.bytes, MIN(value.size, size));
	decode_value(d, (struct value){ inner, value.address, bytes, size });
}

void decode_cut_struct(struct decoder *d, struct value value)
{
	const struct member *member = value.type->inner->members;

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, value);
	for (; member->kind == MEMBER_VALUE; member++) {
		struct value part = value_part(value, NULL, member->offset, member->type->size);

		if (part.size && part.size < member->type->size) {
			write_field(d->out, member->name);
			write_string(d->out, part.bytes, part.size, STRING_HEX);
		}
	}
	write_end(d->out);
}

void decode_pointer_if(struct decoder *d, struct value value)
{
	if (d->parameters[0])
		decode_value(d, value);
	else
		write_address(d->out, value_number(value), ABSENT_BY_CHOICE);
}
