/* What pointers point to, where lengths and limits are irregular. */
#include "syscall/decoders/shared.h"

/* An array of which the kernel takes only so many elements: the limit, then the count. */
void decode_capped_array(struct decoder *d, struct value value)
{
	const struct type *array = value.type->inner;
	u64 address = value_number(value), limit = d->parameters[0];

	if (d->parameters[1] <= limit || elements_shown(array, &d->limits) <= limit ||
	    !value_in_memory(d, array->inner, address).size)
		return decode_value(d, value);

	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0;; i++, address += array->inner->size) {
		struct value element = value_in_memory(d, array->inner, address);

		if (!element.size || i == limit) {
			write_more(d->out, address, element.size ? ABSENT_BY_CHOICE : d->rest);
			break;
		}
		decode_value(d, element);
	}
	write_end(d->out);
}

void decode_with_address(struct decoder *d, struct value value)
{
	decode_value(d, value);
	write_comment(d->out, "%#llx", value.address);
}

/* The address of a member of which only a part is there. */
void decode_incomplete(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "???"))
		decode_value(d, value);
}
