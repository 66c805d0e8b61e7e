/* What is irregular in socket addresses. */
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "syscall/decoders/shared.h"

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

/*
 * An array that should have as many elements as the first parameter says, but may have fewer.
 * The second is the number of bytes before it.
 */
void decode_claimed_array(struct decoder *d, struct value value)
{
	const struct type *array = value.type->kind == KIND_SIZED ? value.type->inner : value.type;
	const struct type *element = array->inner;
	u64 count = d->parameters[0], start = d->parameters[1];

	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		struct value part =
			value_part(value, element, start + i * element->size, element->size);

		if (part.size < element->size || i >= elements_shown(array, &d->limits)) {
			write_more(d->out, 0, ABSENT_BY_CHOICE);
			break;
		}
		decode_value(d, part);
	}
	write_end(d->out);
}

void decode_offset_from(struct decoder *d, struct value value)
{
	u64 number = value_number(value), start = d->parameters[0];
	const char *base = enum_name(value.type, start);

	if (number < start || enum_name(value.type, number))
		return decode_value(d, value);
	if (d->out->constants == CONSTANTS_NAMED &&
	    write_phrase(d->out, "%s+%llu", base, number - start))
		return;
	write_number(d->out, number, NUMBER_HEX);
	if (d->out->constants == CONSTANTS_BOTH)
		write_comment(d->out, "%#llx /* %s */+%llu", start, base, number - start);
}

/* The scope is a signed char. A negative one withdraws a name. */
void decode_tipc_address_scope(struct decoder *d, struct value value)
{
	s8 scope = (s8)value_number(value);

	if (scope >= 0 ||
	    !write_phrase(d->out, "-%s", spell_constant(d, TYPE_tipc_scope, (u32)(s8)-scope).text))
		decode_value(d, value);
}
