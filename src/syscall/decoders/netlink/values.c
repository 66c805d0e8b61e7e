/* What attributes hold, where its length decides how it is read. */
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/netlink/payload.h"
#include "syscall/decoders/shared.h"

void decode_netlink_bytes(struct decoder *d, struct value value)
{
	payload_write_bytes(d, payload_of(d, value), STRING_HEX);
}

void decode_netlink_text(struct decoder *d, struct value value)
{
	payload_write_bytes(d, payload_of(d, value), 0);
}

void decode_netlink_address_only(struct decoder *d, struct value value)
{
	write_address(d->out, value.address, ABSENT_BY_CHOICE);
}

void decode_netlink_extensible_struct(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);

	if (payload_decode(d, payload, payload.value.type))
		decode_struct_tail(d, value.address, payload.value.type->size, payload.length);
}

void decode_netlink_string(struct decoder *d, struct value value)
{
	struct payload text = payload_of(d, value);
	size_t shown = MIN(text.length, d->limits.string_limit);

	/* In hex strace keeps the NUL, and so takes the string for a cut one. */
	if (d->out->binary_as_hex && text.value.size >= MIN(text.length, shown + 1))
		write_string(d->out, text.value.bytes, shown, STRING_CUT);
	else
		payload_write_string(d, text);
}

/* Any NUL ends it, and -s does not count that. */
void decode_netlink_name(struct decoder *d, struct value value)
{
	struct payload name = payload_up_to_nul(payload_of(d, value));
	size_t limit = d->limits.string_limit;

	if (name.length == limit + 1 && value.size > limit && !value.bytes[limit])
		write_string(d->out, value.bytes, limit, 0);
	else
		payload_write_string(d, name);
}

/* The parameter says that the number is as wide as the payload, and not as its type. */
void decode_netlink_number(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);
	size_t size = d->parameters[0] ? payload.length : payload.value.type->size;
	u64 number = 0;

	if (payload.length > sizeof(number))
		return payload_write_bytes(d, payload, STRING_HEX);
	if (!payload_require(d, payload, size))
		return;
	memcpy(&number, value.bytes, size);
	decode_number(d, payload.value.type, number);
}

/* The parameters are the sizes that the struct had in older kernels. */
void decode_netlink_grown_struct(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);
	const struct type *type = payload.value.type;
	bool is_old = payload.length == d->parameters[0] || payload.length == d->parameters[1];
	size_t size = is_old ? payload.length : type->size;

	if (payload_require(d, payload, size))
		decode_value(d, value_part(value, type, 0, size));
}

/* -X raw shows all the bytes, although only the first `spelled` ones are read as the type. */
static void decode_partly_spelled(struct decoder *d, struct value value, size_t spelled)
{
	enum constant_style style = d->out->constants;
	struct value start = value_part(value, value.type, 0, spelled);

	if (style == CONSTANTS_NAMED || !d->out->for_people)
		return decode_value(d, start);
	write_hex_bytes(d, value);
	if (style == CONSTANTS_RAW)
		return;
	write_begin(d->out, GROUP_COMMENT);
	decode_names_only(d, start);
	write_end(d->out);
}

void decode_netlink_wide_in_address(struct decoder *d, struct value value)
{
	value.type = type_of(d, TYPE_in_address);
	decode_partly_spelled(d, value, value.type->size);
}

/* The parameter is how many bytes of it text spells. */
void decode_netlink_hardware_address(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);

	value.type = type_of(d, TYPE_nla_link_address);
	if (payload.length > value.type->size)
		payload_write_bytes(d, payload, STRING_HEX);
	else if (payload_require(d, payload, payload.length))
		decode_partly_spelled(d, value, d->out->for_people ? d->parameters[0] : value.size);
}

static void decode_elements(struct decoder *d, struct payload payload, const struct type *element,
			    const struct type *index)
{
	size_t size = element->size;

	if (!payload_require(d, payload, size))
		return;
	write_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < payload.length / size; i++) {
		struct value value = value_part(payload.value, element, i * size, size);

		if (value.size < size || (i == d->limits.string_limit && !d->limits.verbose)) {
			write_more(d->out, value.address,
				   value.size < size ? d->rest : ABSENT_BY_CHOICE);
			break;
		}
		if (index) {
			write_begin(d->out, GROUP_ENTRY);
			decode_number(d, index, i);
		}
		decode_value(d, value);
		if (index)
			write_end(d->out);
	}
	write_end(d->out);
}

void decode_netlink_array(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);

	decode_elements(d, payload, payload.value.type, NULL);
}

void decode_netlink_table(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);

	decode_elements(d, payload, value_field(payload.value, "element").type,
			value_field(payload.value, "index").type);
}

/* What is missing of the struct, beyond the size in the parameter, counts as zero. */
void decode_netlink_padded_struct(struct decoder *d, struct value value)
{
	struct payload payload = payload_of(d, value);
	const struct type *type = payload.value.type;
	size_t size = MAX(d->parameters[0], MIN(payload.length, type->size));

	if (payload_require(d, payload, size))
		decode_padded(d, (struct value){ type, 0, value.bytes, size }, type, type->size);
}
