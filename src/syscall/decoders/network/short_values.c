/* Values that have fewer bytes than their type; see short_values.calls. */
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

void decode_zero_extended(struct decoder *d, struct value value)
{
	decode_padded(d, value, value.type->inner, value.type->inner->size);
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
			write_hex_bytes(d, part);
		}
	}
	write_end(d->out);
}

void decode_pointer_if(struct decoder *d, struct value value)
{
	decode_pointer_when(d, value, d->parameters[0]);
}
