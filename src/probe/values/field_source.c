#include "probe/values/field_source.h"

#include "probe/values/cast_rules.h"

static struct value_type *scalar(struct arena *arena, enum value_kind kind, u32 size, u32 flags)
{
	struct value_type *type = arena_allocate(arena, 1, sizeof(*type));

	*type = (struct value_type){ kind, size, flags };
	return type;
}

/* An array of unknown length is shown as a pointer, and so as a string if it is of char. */
static struct object decayed(struct object array)
{
	struct inspection *inspection = array.type->inspection;

	return (struct object){ data_type_pointer(inspection, array.type->target),
				location_pointing_to(&inspection->arena, array.location) };
}

static void take_shape(struct field_source *source, const struct shape *shape)
{
	*source = (struct field_source){ SOURCE_SHAPE, shape->type, shape, shape->location };
}

static bool take_as_declared(struct field_source *source, struct meaning meaning,
			     struct shape_limits limits)
{
	struct object object = meaning.object;
	struct shape *shape = shape_of(
		object.type->kind == DATA_ARRAY && !object.type->count ? decayed(object) : object,
		limits);

	if (!shape)
		return false;
	if (meaning.untyped)
		shape->type->flags = VALUE_HEX;
	take_shape(source, shape);
	return true;
}

static bool take_memory(struct field_source *source, struct meaning meaning,
			struct shape_limits limits)
{
	struct inspection *inspection = meaning.object.type->inspection;
	struct cast_memory memory = cast_memory_of(meaning);

	if (source->cast.kind != VALUE_STRING || source->cast.count) {
		source->location = memory.start;
		source->number = location_address(memory.start);
		if (!source->number && source->cast.kind != VALUE_STRING)
			source->kind = SOURCE_OBJECT;
		return true;
	}
	if (memory.is_sequence) {
		take_shape(source, shape_of_bytes(&inspection->arena, memory.start, memory.length));
		return true;
	}

	struct data_type *chars =
		data_type_array(inspection, data_type_char(inspection), memory.size);

	return take_as_declared(source, (struct meaning){ { chars, memory.start } }, limits);
}

static void take_number(struct field_source *source, struct meaning meaning)
{
	struct object object = meaning.object;
	struct arena *arena = &object.type->inspection->arena;
	const struct cast *cast = &source->cast;
	u64 own_size = data_type_fill(object.type)->size;

	if (!cast->size) {
		source->type = scalar(arena, VALUE_INTEGER, own_size, cast->flags);
		source->location = object.location;
		source->kind = SOURCE_OBJECT;
	} else if (cast->kind == VALUE_IPV4 && object.type->kind == DATA_POINTER) {
		source->number = location_read(arena, object_target(object).location, 0, 32);
	} else if (meaning.addressed || cast->kind == VALUE_FLOAT ||
		   object.type->kind == DATA_ARRAY ||
		   (cast->size < own_size && cast->kind != VALUE_BOOL)) {
		source->number = location_read(arena, object.location, 0, 8 * cast->size);
	} else {
		source->number = object_number(object);
	}
	if (cast->kind == VALUE_BOOL && !meaning.untyped)
		source->number =
			term_binary(arena, ARITH_BELOW, term_constant(arena, 0), source->number);
}

bool field_source_of(struct field_source *source, struct meaning meaning, const struct cast *cast,
		     struct shape_limits limits)
{
	struct inspection *inspection = meaning.object.type->inspection;

	if (meaning.is_comm) {
		*source = (struct field_source){ SOURCE_COMM, scalar(&inspection->arena,
								     VALUE_CHARS, COMM_SIZE, 0) };
		return true;
	}
	if (!cast)
		return take_as_declared(source, meaning, limits);
	*source = (struct field_source){ SOURCE_CAST,
					 .cast = cast_for_word(*cast, inspection->word_size) };
	if (cast_takes_address(cast))
		return take_memory(source, meaning, limits);
	take_number(source, meaning);
	return true;
}

/* A word of unknown type may be a C int, whose upper half a register has as 0. */
static const struct term *length_of(const struct cast *cast, struct meaning length)
{
	struct arena *arena = &length.object.type->inspection->arena;
	const struct term *number = object_number(length.object), *zero = term_constant(arena, 0);
	unsigned int bits = 8 * cast->length_size;
	bool is_signed = length.object.type->is_signed;

	if (bits) {
		is_signed = cast->length_is_signed;
		if (length.addressed || bits < 8 * length.object.type->size)
			number = location_read(arena, length.object.location, 0, bits);
		number = term_extend(arena, number, bits, is_signed);
	} else if (length.object.type->is_big_endian) {
		const struct term *swapped = zero;

		for (unsigned int i = 0; i < length.object.type->size; i++)
			swapped = term_binary(
				arena, ARITH_OR, term_apply(arena, ARITH_SHIFT_LEFT, swapped, 8),
				term_extend(arena,
					    term_apply(arena, ARITH_SHIFT_RIGHT, number, 8ULL * i),
					    8, false));
		number = swapped;
	} else if (length.untyped) {
		is_signed = true;
		if (!term_is_constant(number))
			number =
				term_select(arena, term_apply(arena, ARITH_SHIFT_RIGHT, number, 32),
					    number, term_extend(arena, number, 32, true));
	}
	return is_signed ? term_binary(arena, ARITH_MULTIPLY, number,
				       term_apply(arena, ARITH_NOT_LESS, number, 0))
			 : number;
}

void field_source_of_buffer(struct field_source *source, struct meaning meaning,
			    const struct cast *cast, struct meaning length)
{
	struct arena *arena = &meaning.object.type->inspection->arena;
	struct cast_memory memory = cast_memory_of(meaning);
	const struct term *bytes = length_of(cast, length);

	if (memory.is_sequence)
		bytes = term_binary(arena, ARITH_MIN, bytes, memory.length);
	else if (memory.size)
		bytes = term_apply(arena, ARITH_MIN, bytes, memory.size);
	take_shape(source, shape_of_bytes(arena, memory.start, bytes));
}

void field_source_widen(struct field_source *source, struct arena *arena)
{
	const struct value_type *type = source->type;
	bool is_signed = type->flags & VALUE_SIGNED;

	source->kind = SOURCE_OBJECT;
	if (type->size > 8)
		return;

	const struct term *low = location_read(arena, source->location, 0, 8 * type->size);

	low = term_extend(arena, low, 8 * type->size, is_signed);
	source->location =
		location_of_halves(arena, low,
				   is_signed ? term_apply(arena, ARITH_SHIFT_SIGNED, low, 63)
					     : term_constant(arena, 0));
}
