/* Security contexts: each is a header, and bytes whose length the header gives. */
#include <sys/param.h>

#include "syscall/decoder.h"

/* `room` is what is left of the buffer, from the header on. */
static void write_context(struct decoder *d, struct value header, u64 room)
{
	u64 length = MIN(field_number(header, "len"), room);
	u64 size = length > header.size ? MIN(length - header.size, field_number(header, "ctx_len"))
					: 0;

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, header);
	if (size) {
		u64 address = header.address + header.size;
		u64 wanted = MIN(size, d->limits.string_limit + 1ULL);
		struct byte_range range = pieces_memory(d->memory, address, wanted);

		write_field(d->out, "ctx");
		if (range.size == wanted)
			decode_bytes(d, range.bytes, range.size, STRING_HEX);
		else
			write_address(d->out, address, range.rest);
	}
	write_end(d->out);
}

/* Writes the address instead, and returns no bytes, if there is no header to show. */
static struct value first_header(struct decoder *d, u64 address, u64 room)
{
	struct value header = value_in_memory(d, type_of(d, TYPE_lsm_header), address);

	if (!address || room < header.type->size || d->limits.shallow) {
		write_address(d->out, address, ABSENT_BY_CHOICE);
		header.size = 0;
	} else if (!header.size) {
		write_address(d->out, address, d->rest);
	}
	return header;
}

/* The parameter is the buffer's size. */
void decode_lsm_context(struct decoder *d, struct value value)
{
	u64 room = d->parameters[0];
	struct value header = first_header(d, value_number(value), room);

	if (header.size)
		write_context(d, header, room);
}

static void write_contexts(struct decoder *d, u64 address, u64 room)
{
	struct value header = first_header(d, address, room);

	if (!header.size)
		return;
	write_begin(d->out, GROUP_ARRAY);
	for (u64 shown = 1;; shown++) {
		u64 length = field_number(header, "len");

		write_context(d, header, room);
		if (length < header.size || length >= room)
			break;
		room -= length;
		header = value_in_memory(d, header.type, header.address + length);
		if (room < header.type->size || !header.size) {
			/* The capture may have met a hole anywhere before this header. */
			struct byte_range all = pieces_memory(
				d->memory, address, header.address - address + header.type->size);

			write_more(d->out, header.address,
				   room < header.type->size ? ABSENT_UNREADABLE : all.rest);
			break;
		}
		if (shown >= d->limits.string_limit && !d->limits.verbose) {
			write_more(d->out, 0, ABSENT_BY_CHOICE);
			break;
		}
	}
	write_end(d->out);
}

/* The parameters are where the size is, and whether one module was asked. */
void decode_lsm_contexts(struct decoder *d, struct value value)
{
	u64 address = value_number(value);
	struct value size = value_in_memory(d, type_of(d, TYPE_u32), d->parameters[0]);

	if (size.size && d->parameters[1]) {
		d->memory = &d->at_entry;

		struct value request = value_in_memory(d, type_of(d, TYPE_lsm_header), address);

		d->memory = &d->at_exit;
		if (request.size) {
			write_begin(d->out, GROUP_STRUCT);
			decode_field(d, request, "id");
			write_end(d->out);
			write_changed(d->out);
		}
	}
	write_contexts(d, address, call_succeeded(d) ? value_number(size) : 0);
}
