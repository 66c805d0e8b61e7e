#include "symbol/values/location.h"

#include <string.h>
#include <sys/param.h>

#define PADDING_LIMIT 256 /* bits */

static void append(struct arena *arena, struct location *location, struct part part)
{
	if (part.term || part.pointee)
		ARENA_APPEND(arena, location->parts, location->count, part);
}

struct location location_in_memory(struct arena *arena, const struct term *address)
{
	struct location location = { 0 };

	append(arena, &location, (struct part){ PART_MEMORY, 0, ALL_BITS, address });
	return location;
}

struct location location_of_halves(struct arena *arena, const struct term *low,
				   const struct term *high)
{
	struct location location = { 0 };

	append(arena, &location, (struct part){ PART_VALUE, 0, 64, low });
	append(arena, &location, (struct part){ PART_VALUE, 64, 64, high });
	return location;
}

struct location location_of_value(struct arena *arena, const struct term *value)
{
	return location_of_halves(arena, value, NULL);
}

struct location location_of_bytes(struct arena *arena, const void *bytes, size_t size)
{
	struct location location = { 0 };

	for (size_t at = 0; at < size; at += 8) {
		size_t length = MIN(size - at, 8);
		uint64_t word = 0;

		memcpy(&word, (const char *)bytes + at, length);
		append(arena, &location,
		       (struct part){ PART_VALUE, 8 * at, 8 * length, term_constant(arena, word) });
	}
	return location;
}

struct location location_pointing_to(struct arena *arena, struct location pointee)
{
	const struct term *address = location_address(pointee);
	struct location location = { 0 };

	if (address || !pointee.count)
		return location_of_value(arena, address);

	struct location *kept = arena_allocate(arena, 1, sizeof(*kept));

	*kept = pointee;
	append(arena, &location, (struct part){ PART_POINTER, 0, 64, .pointee = kept });
	return location;
}

static struct part without_first(struct arena *arena, struct part part, uint64_t bits)
{
	if (!bits)
		return part;
	if (part.kind == PART_MEMORY) {
		part.term = term_apply(arena, ARITH_ADD, part.term, (part.skipped + bits) / 8);
		part.skipped = (part.skipped + bits) % 8;
	} else {
		part.term = term_apply(arena, ARITH_SHIFT_RIGHT, part.term, bits);
		part.pointee = NULL;
	}
	return part;
}

void location_add(struct arena *arena, struct location *whole, uint64_t start,
		  struct location source, uint64_t from, uint64_t bits)
{
	if (start >= ALL_BITS || from >= ALL_BITS || bits > ALL_BITS)
		return;
	for (size_t i = 0; i < source.count; i++) {
		struct part part = source.parts[i];
		bool endless = part.bits == ALL_BITS;
		uint64_t first = MAX(from, part.start);
		uint64_t end = endless ? from + bits : MIN(from + bits, part.start + part.bits);

		if (first >= end)
			continue;
		part = without_first(arena, part, first - part.start);
		part.start = start + first - from;
		part.bits = end - first;
		append(arena, whole, part);
	}
}

void location_append(struct arena *arena, struct location *whole, uint64_t offset,
		     const struct term *value, uint64_t size)
{
	const struct part *last = whole->count ? &whole->parts[whole->count - 1] : NULL;
	uint64_t end = last ? last->start + last->bits : 0;

	if (8 * offset < end || 8 * offset - end > PADDING_LIMIT)
		return;
	for (; end < 8 * offset; end += 64)
		append(arena, whole,
		       (struct part){ PART_VALUE, end, MIN(8 * offset - end, 64),
				      term_constant(arena, 0) });
	append(arena, whole, (struct part){ PART_VALUE, 8 * offset, 8 * MIN(size, 8), value });
}

register_set location_registers(struct location location)
{
	register_set registers = 0;

	for (size_t i = 0; i < location.count; i++)
		registers |= registers_in(location.parts[i].term);
	return registers & ~REGISTER_BIT(STACK_POINTER);
}

struct location location_after(struct arena *arena, struct location location, uint64_t bits)
{
	struct location rest = { 0 };

	location_add(arena, &rest, 0, location, bits, ALL_BITS);
	return rest;
}

struct location location_moved(struct arena *arena, struct location location,
			       const struct term *bytes)
{
	const struct term *address = location_address(location);

	if (!address && term_is_constant(bytes) && bytes->constant < ALL_BITS / 8)
		return location_after(arena, location, 8 * bytes->constant);
	return location_in_memory(arena, term_binary(arena, ARITH_ADD, address, bytes));
}

static const struct term *read_part(struct arena *arena, const struct part *part)
{
	const struct term *value = part->term;

	if (part->kind == PART_MEMORY) {
		unsigned int size = howmany(part->skipped + part->bits, 8);

		value = term_load(arena, part->term, MIN(size, 8));
		value = term_apply(arena, ARITH_SHIFT_RIGHT, value, part->skipped);
		if (size > 8) {
			const struct term *last =
				term_load(arena, term_apply(arena, ARITH_ADD, part->term, 8), 1);

			last = term_apply(arena, ARITH_SHIFT_LEFT, last, 64 - part->skipped);
			value = term_binary(arena, ARITH_OR, value, last);
		}
	}
	return term_extend(arena, value, part->bits, false);
}

const struct term *location_read(struct arena *arena, struct location location, uint64_t start,
				 unsigned int bits)
{
	struct location slice = { 0 };
	const struct term *value = NULL;
	uint64_t covered = 0;

	if (bits > 64)
		return NULL;
	location_add(arena, &slice, 0, location, start, bits);
	for (size_t i = 0; i < slice.count && slice.parts[i].start == covered; i++) {
		const struct term *more = read_part(arena, &slice.parts[i]);

		more = term_apply(arena, ARITH_SHIFT_LEFT, more, covered);
		value = i ? term_binary(arena, ARITH_OR, value, more) : more;
		covered += slice.parts[i].bits;
	}
	return covered == bits ? value : NULL;
}

bool location_covers(struct location location, uint64_t bits)
{
	uint64_t covered = 0;

	for (size_t i = 0; i < location.count && location.parts[i].start == covered; i++)
		covered += location.parts[i].bits;
	return covered >= bits;
}

const struct term *location_address(struct location location)
{
	const struct part *part = location.parts;

	if (location.count != 1 || part->kind != PART_MEMORY || part->bits != ALL_BITS ||
	    part->start || part->skipped)
		return NULL;
	return part->term;
}

struct location location_follow(struct arena *arena, struct location pointer,
				unsigned int word_size)
{
	if (pointer.count && pointer.parts[0].kind == PART_POINTER && !pointer.parts[0].start)
		return *pointer.parts[0].pointee;
	return location_in_memory(arena, location_read(arena, pointer, 0, 8 * word_size));
}
