/* Where a string ends, and how much of it is shown. */
#include "syscall/decode_internal.h"

static unsigned int string_flags_of(const struct type *type)
{
	return (type->options & TYPE_HEX ? STRING_HEX : 0) |
	       (type->options & TYPE_PATH ? STRING_PATH : 0) |
	       (type->options & TYPE_DATA ? STRING_DATA : 0);
}

void decode_bytes(struct decoder *d, const void *bytes, size_t size, unsigned int flags)
{
	size_t limit = flags & STRING_DATA && d->limits.whole_data ? size : d->limits.string_limit;

	write_string(d->out, bytes, MIN(size, limit), flags | (size > limit ? STRING_CUT : 0));
}

void decode_chars(struct decoder *d, const struct type *type, struct byte_range range, u64 length)
{
	unsigned int flags = string_flags_of(type);
	u64 shown = chars_shown(type, &d->limits);
	size_t size = MIN(range.size, length);
	bool trims = type->options & TYPE_TRIM && !d->out->binary_as_hex;
	const u8 *nul = type->options & TYPE_NUL ? memchr(range.bytes, 0, size) : NULL;

	/* strace takes a NUL at the end of what it shows for the end, even if more follows. */
	if (trims && d->out->for_people && shown && size > shown && !range.bytes[shown - 1])
		length = size = shown;
	if (nul) {
		length = size = nul - range.bytes;
	} else if (size && size == length) {
		if (trims && !range.bytes[size - 1] && size <= shown)
			length = --size;
		else if (type->options & TYPE_OPEN)
			length++;
		else if (type->options & TYPE_NUL && !(type->options & TYPE_FULL))
			size--; /* the last byte is the NUL's place */
	}
	if (!nul && size < MIN(length, shown) && range.rest == ABSENT_UNCAPTURED)
		flags |= STRING_UNCAPTURED;
	size = MIN(size, shown);
	write_string(d->out, range.bytes, size, flags | (size < length ? STRING_CUT : 0));
}
