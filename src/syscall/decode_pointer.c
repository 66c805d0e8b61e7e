/* Following pointers into captured memory: strings, arrays and everything of a fixed size. */
#include <string.h>
#include <sys/param.h>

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

static void decode_chars(struct decoder *d, const struct type *type, struct span span, u64 length)
{
	unsigned int flags = string_flags_of(type);
	u64 shown = chars_shown(type, &d->limits);
	size_t size = MIN(span.size, length);
	const u8 *nul = type->options & TYPE_NUL ? memchr(span.bytes, 0, size) : NULL;

	/* strace takes a NUL at the end of what it shows for the end, even if more follows. */
	if (type->options & TYPE_TRIM && d->out->for_people && shown && size > shown &&
	    !span.bytes[shown - 1])
		length = size = shown;
	if (nul) {
		length = size = nul - span.bytes;
	} else if (size && size == length) {
		if (type->options & TYPE_TRIM && !span.bytes[size - 1] && size <= shown)
			length = --size;
		else if (type->options & TYPE_NUL && !(type->options & TYPE_FULL))
			size--; /* the last byte is the NUL's place */
	}
	if (!nul && size < MIN(length, shown) && span.rest == ABSENT_UNCAPTURED)
		flags |= STRING_UNCAPTURED;
	size = MIN(size, shown);
	write_string(d->out, span.bytes, size, flags | (size < length ? STRING_CUT : 0));
}

static void decode_array(struct decoder *d, const struct type *type, u64 address, struct span span,
			 u64 count)
{
	size_t size = type->inner->size;
	u64 shown = elements_shown(type, &d->limits);
	u64 outer_budget = d->budget;

	d->budget = type->parameters[0] ? evaluate(d, type->parameters[0]) : outer_budget;
	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		u64 place = address ? address + i * size : 0;

		if ((i + 1) * size > span.size && (span.rest != ABSENT_BY_CHOICE || i < shown)) {
			write_more(d->out, place, span.rest);
			break;
		}
		if (i >= shown) {
			write_more(d->out, place, ABSENT_BY_CHOICE);
			break;
		}
		decode_value(d, (struct value){ type->inner, place, span.bytes + i * size, size });
	}
	write_end(d->out);
	if (type->parameters[0])
		d->budget = outer_budget;
}

static void decode_bitset(struct decoder *d, const struct type *type, struct span span, u64 count)
{
	write_begin(d->out, GROUP_SET);
	for (u64 bit = 0; bit < MIN(count, 8 * span.size); bit++) {
		if (span.bytes[bit / 8] >> bit % 8 & 1)
			decode_number(d, type->inner, bit);
	}
	if (count > 8 * span.size)
		write_more(d->out, 0, span.rest);
	write_end(d->out);
}

void decode_sequence(struct decoder *d, const struct type *type, u64 address, struct span span,
		     u64 length)
{
	if (type->kind == KIND_CHARS)
		decode_chars(d, type, span, length);
	else if (type->kind == KIND_ARRAY)
		decode_array(d, type, address, span, length);
	else
		decode_bitset(d, type, span, length);
}

static void count_list(struct decoder *d, const struct type *type, u64 address)
{
	struct value element;
	u64 count = 0;

	while (value_number(
		element = value_in_memory(d, type->inner, address + count * type->inner->size)))
		count++;
	write_address(d->out, address, ABSENT_BY_CHOICE);
	write_comment(d->out, "%llu var%s%s", count, count == 1 ? "" : "s",
		      element.size		     ? ""
		      : d->rest == ABSENT_UNREADABLE ? ", unterminated"
						     : ", cut short");
}

static void decode_list(struct decoder *d, const struct type *type, u64 address)
{
	u64 shown = elements_shown(type, &d->limits);

	if (!value_in_memory(d, type->inner, address).size)
		return write_address(d->out, address, d->rest);
	if (type->options & TYPE_COUNTED && !d->limits.verbose)
		return count_list(d, type, address);

	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0;; i++, address += type->inner->size) {
		struct value element = value_in_memory(d, type->inner, address);

		if (element.size && !value_number(element))
			break;
		if (!element.size || i >= shown) {
			write_more(d->out, address, element.size ? ABSENT_BY_CHOICE : d->rest);
			break;
		}
		decode_value(d, element);
	}
	write_end(d->out);
}

/* The bytes that a plan copies of a type, and how few of them are still worth showing. */
struct extent {
	u64 wanted;
	u64 least;
};

static struct extent extent_of(const struct decoder *d, const struct type *type, u64 length)
{
	u64 size;

	switch (type->kind) {
	case KIND_CHARS:
		size = MIN(length, chars_shown(type, &d->limits) + 1);
		return (struct extent){ size, size };
	case KIND_ARRAY:
		size = MIN(length, elements_shown(type, &d->limits) + 1) * type->inner->size;
		return (struct extent){ size, MIN(size, type->inner->size) };
	case KIND_BITSET:
		size = (MIN(length, UINT32_MAX) + 7) / 8;
		return (struct extent){ size, size };
	case KIND_CHAIN:
	case KIND_SIZED:
		return (struct extent){ length, length };
	default:
		return (struct extent){ type->size, type->size };
	}
}

void decode_pointer(struct decoder *d, const struct type *type, u64 address)
{
	const struct type *pointee = type->inner;
	const struct type *captured = type_captured(pointee);

	/* Even for NULL, as a length may draw on its array's budget. */
	u64 length = captured->length ? evaluate(d, captured->length) : UINT64_MAX;

	if (!address || (d->limits.shallow && captured->kind != KIND_CHARS &&
			 (captured->kind != KIND_ARRAY || length)))
		return write_address(d->out, address, ABSENT_BY_CHOICE);
	if (captured->kind == KIND_LIST)
		return decode_list(d, captured, address);

	u64 end;

	if (captured->kind == KIND_ARRAY &&
	    (__builtin_mul_overflow(length, captured->inner->size, &end) ||
	     __builtin_add_overflow(end, address, &end)))
		return write_address(d->out, address, ABSENT_UNREADABLE);

	struct extent extent = extent_of(d, captured, length);
	struct span span = captured->kind == KIND_CHARS && captured->options & TYPE_NUL
				   ? pieces_string(d->memory, address, extent.wanted)
				   : pieces_memory(d->memory, address, extent.wanted);

	/* What the capture limit cut is shown as far as it goes; what ran into a hole is not. */
	if (span.rest != ABSENT_BY_CHOICE && span.size < extent.least &&
	    (span.rest == ABSENT_UNREADABLE || !span.size || captured->size))
		return write_address(d->out, address, span.rest);

	if (pointee->kind == KIND_CHARS || pointee->kind == KIND_ARRAY ||
	    pointee->kind == KIND_BITSET)
		return decode_sequence(d, pointee, address, span, length);

	bool brackets = pointee->options & TYPE_SCALAR && !(type->options & TYPE_BARE);

	if (brackets)
		write_begin(d->out, GROUP_POINTEE);
	d->rest = span.rest;
	decode_value(d, (struct value){ pointee, address, span.bytes, span.size });
	if (brackets)
		write_end(d->out);
	if (span.rest == ABSENT_UNCAPTURED)
		write_cut_short(d->out);
}
