#include "event/value.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/wide_float.h"

#define UNFOLDING_LIMIT 1000000

static u64 bits_of(const struct point_value *value)
{
	unsigned __int128 bits = 0;

	memcpy(&bits, value->bytes, (value->bit_offset + value->bit_size + 7U) / 8);
	return bits >> value->bit_offset;
}

u64 value_integer(const struct point_value *value)
{
	const struct value_type *type = value->type;

	if (!value_is_present(value) || !value->size)
		return 0;

	size_t size = MIN(value->size, MIN(type->size ?: 8, 8));
	unsigned int spare = 64 - (value->bit_size ?: size * 8);
	u64 number = value->bit_size ? bits_of(value) : load_unsigned(value->bytes, size);

	if (!value->bit_size && (type->flags & VALUE_BIG_ENDIAN || type->kind == VALUE_IPV4))
		number = __builtin_bswap64(number);
	else
		number <<= spare;
	return type->flags & VALUE_SIGNED ? (u64)((s64)number >> spare) : number >> spare;
}

long double value_float(const struct point_value *value)
{
	union {
		float single;
		double twice;
		u8 wide[16];
	} number = { .wide = { 0 } };

	if (!value_is_present(value))
		return NAN;
	if (value->type->kind != VALUE_FLOAT)
		return value->type->flags & VALUE_SIGNED ? (long double)(s64)value_integer(value)
							 : (long double)value_integer(value);
	memcpy(&number, value->bytes, value->type->size);
	if (value->type->size <= 8)
		return value->type->size == 4 ? number.single : number.twice;
	return value->type->flags & VALUE_QUAD ? from_binary128(number.wide)
					       : from_x87_extended(number.wide);
}

const char *value_enum_name(const struct point_value *value)
{
	const struct value_type *type = value->type;
	u64 number = value_integer(value);

	for (u32 i = 0; type->kind == VALUE_ENUM && value_is_present(value) && i < type->count;
	     i++) {
		if (type->names[i].value == number)
			return type->names[i].name;
	}
	return NULL;
}

size_t value_count(const struct point_value *value)
{
	const struct value_type *type = value->type;

	if (!value_is_present(value) || !value_has_parts(type))
		return 0;
	if (type->kind == VALUE_VARIANT)
		return 1;
	if (type->kind == VALUE_LIST || (type->kind == VALUE_ARRAY && !type->size))
		return type->element->size ? value->size / type->element->size : 0;
	return type->count;
}

static struct variant_tag tag_of(const struct point_value *value)
{
	struct variant_tag tag;

	memcpy(&tag, value->bytes, sizeof(tag));
	if (tag.state > VALUE_WHOLE || tag.index >= value->type->count)
		tag.state = VALUE_UNREADABLE;
	return tag;
}

const struct value_member *value_variant(const struct point_value *value)
{
	return &value->type->members[tag_of(value).index];
}

struct point_value value_at(const struct point_value *value, size_t index)
{
	struct point_value part = *value;

	part.state = VALUE_WHOLE;
	if (value_has_members(value->type)) {
		const struct value_member *member = value->type->kind == VALUE_STRUCT
							    ? &value->type->members[index]
							    : value_variant(value);

		part.type = member->type;
		part.bytes += member->offset;
		part.bit_size = member->bit_size;
		part.bit_offset = member->bit_size ? member->bit_offset : 0;
	} else {
		part.type = value->type->element;
		part.bytes += index * part.type->size;
	}
	part.size = part.bit_size ? (part.bit_offset + part.bit_size + 7U) / 8 : part.type->size;

	value_settle(&part);
	return part;
}

static bool spend_on_lists(const struct point_value *value, s64 *budget)
{
	size_t count = value->type->has_lists ? value_count(value) : 0;

	if (value->type->kind == VALUE_LIST)
		*budget -= (s64)count * value->type->element->weight;
	if (value_has_elements(value->type) && !value->type->element->has_lists)
		count = 0;
	for (size_t i = 0; i < count && *budget >= 0; i++) {
		struct point_value part = value_at(value, i);

		spend_on_lists(&part, budget);
	}
	return *budget >= 0;
}

bool value_is_bounded(const struct point_value *value)
{
	return spend_on_lists(value, &(s64){ UNFOLDING_LIMIT });
}

/* An array or a struct is there as long as any of it is. */
static bool is_in_hole(const struct point_value *value)
{
	size_t start = value->bytes - value->field;
	size_t first = start / value->hole_size,
	       last = (start + value->size - 1) / value->hole_size;
	u64 covered = ~0ULL << first & ~0ULL >> (63 - last);

	if (value->type->kind == VALUE_ARRAY || value->type->kind == VALUE_STRUCT)
		return (value->holes & covered) == covered;
	return value->holes & covered;
}

static void open_slot(struct point_value *value)
{
	struct string_slot slot;

	memcpy(&slot, value->bytes, sizeof(slot));
	if (slot.state > VALUE_NULL || slot.offset + slot.size > value->data_size)
		slot = (struct string_slot){ .state = VALUE_UNREADABLE };
	value->state = slot.state;
	value->bytes = value->data + slot.offset;
	value->size = slot.size;
	value->holes = 0;

	u64 most = (value->limit - 1ULL) *
		   (value->type->kind == VALUE_LIST ? value->type->element->size : 1);

	if (value->limit && value_is_present(value) && value->size > most) {
		value->state = VALUE_CUT;
		value->size = most;
	}
}

void value_settle(struct point_value *value)
{
	if (value->state != VALUE_WHOLE) {
		value->size = 0;
	} else if (value->type->kind == VALUE_VARIANT) {
		value->state = tag_of(value).state;
		value->size = value->state == VALUE_WHOLE ? value->size : 0;
	} else if (value->type->kind == VALUE_LIST) {
		open_slot(value);
	} else if (value->holes && value->size && is_in_hole(value)) {
		value->state = VALUE_OPTIMISED_OUT;
		value->size = 0;
	} else if (value->type->kind == VALUE_STRING) {
		open_slot(value);
	} else if (value->type->kind == VALUE_CHARS) {
		size_t length = strnlen((const char *)value->bytes, value->size);

		if (length == value->size && value->type->flags & VALUE_SHORTENED)
			value->state = VALUE_CUT;
		value->size = length;
	}
}
