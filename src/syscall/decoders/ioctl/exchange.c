/* Arguments that carry a question to the kernel, and its answer back: BEFORE => AFTER. */
#include <sys/param.h>

#include "syscall/decoder.h"

static bool was_readable(struct decoder *d, u64 address, u64 size)
{
	return address &&
	       (!size || pieces_memory(&d->at_entry, address, size).rest != ABSENT_UNREADABLE);
}

/* The parameter is the size that the request states. */
void decode_ioctl_bytes(struct decoder *d, struct value pointer)
{
	if (d->exiting) {
		u64 size = MIN(d->parameters[0], d->limits.string_limit + 1ULL);

		if (!was_readable(d, value_number(pointer), size))
			return;
		write_changed(d->out);
	}
	decode_value(d, pointer);
}

/*
 * The pointee has the members `before` and `after`. The parameters say whether to show `after`, how
 * many bytes behind `before` belong to it, and whether to show only its address.
 */
void decode_ioctl_exchange(struct decoder *d, struct value pointer)
{
	const struct type *type = pointer.type->inner;
	u64 address = value_number(pointer);

	if (d->exiting) {
		if (!d->parameters[0] || d->limits.shallow ||
		    !was_readable(d, address, type->size) ||
		    !was_readable(d, address + type->size, d->parameters[1]))
			return;
		write_changed(d->out);
	}
	if (!address || d->limits.shallow || (d->exiting && d->parameters[2]))
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct scope scope = { d->scope, d->memory, value_in_memory(d, type, address) };

	if (!scope.value.size)
		return write_address(d->out, address, d->rest);
	d->scope = &scope;
	decode_value(d, value_field(scope.value, d->exiting ? "after" : "before"));
	d->scope = scope.outer;
}

/* Text repeats the member's name if the kernel has changed it. */
void decode_uffd_features(struct decoder *d, struct value value)
{
	const struct type *flags = value.type->inner;
	struct byte_range asked = pieces_memory(&d->at_entry, value.address, flags->size);
	struct value before = { flags, value.address, asked.bytes, asked.size };

	if (!d->out->for_people || asked.size < flags->size ||
	    value_number(before) == value_number(value))
		return decode_value(d, value);
	decode_value(d, before);
	write_changed(d->out);
	write_field(d->out, "features");
	decode_number(d, flags, value_number(value));
}
