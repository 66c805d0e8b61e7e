#include "probe/values/field_source.h"

static bool is_aggregate(const struct data_type *type)
{
	return type->kind == DATA_ARRAY || data_type_has_members(type);
}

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

static bool take_as_declared(struct field_source *source, struct meaning meaning, u32 size_limit,
			     struct error *error)
{
	struct object object = meaning.object;

	if (object.type->kind == DATA_ARRAY && !object.type->count)
		object = decayed(object);
	else if (data_type_fill(object.type)->variant_count)
		object = object_variant(object);
	*source = (struct field_source){ SOURCE_OBJECT, shape_of(object.type, size_limit),
					 object.location };
	if (!source->shape.type)
		return FAIL(error, "spoor cannot show a value of this type");
	if (meaning.untyped)
		source->shape.type->flags = VALUE_HEX;
	return true;
}

/* The memory that a cast to a string, an array or an address refers to. */
static struct location memory_of(struct meaning meaning)
{
	struct object object = meaning.object;

	if (meaning.addressed || is_aggregate(object.type) || object.type->size > 8)
		return object.location;
	if (object.type->kind == DATA_POINTER)
		return object_target(object).location;
	return location_in_memory(&object.type->inspection->arena, object_number(object));
}

static bool take_memory(struct field_source *source, struct meaning meaning, u32 size_limit,
			struct error *error)
{
	struct data_type *type = meaning.object.type;
	struct inspection *inspection = type->inspection;
	bool one_string = source->cast.kind == VALUE_STRING && !source->cast.count;
	struct counted_text text;

	if (one_string && is_counted_text(type, &text))
		return take_as_declared(source, meaning, size_limit, error);
	if (!is_aggregate(type) && type->size < inspection->word_size && !meaning.addressed)
		return FAIL(error, "a value this small cannot be an address");
	if (type->kind == DATA_FLOAT)
		return FAIL(error, "a floating-point number cannot be an address");
	source->location = memory_of(meaning);
	if (one_string) {
		struct data_type *element = data_type_new(inspection, DATA_INTEGER, 1);
		bool bounded = type->kind == DATA_ARRAY && type->count > 1;

		element->name = "char";
		element->is_char = true;
		meaning.object = (struct object){ data_type_array(inspection, element,
								  bounded ? type->size : 0),
						  source->location };
		meaning.untyped = false;
		return take_as_declared(source, meaning, size_limit, error);
	}
	source->number = location_address(source->location);
	if (!source->number && source->cast.kind != VALUE_STRING)
		source->kind = SOURCE_OBJECT;
	return true;
}

static bool take_number(struct field_source *source, struct meaning meaning, struct error *error)
{
	struct object object = meaning.object;
	struct arena *arena = &object.type->inspection->arena;
	const struct cast *cast = &source->cast;
	u64 own_size = data_type_fill(object.type)->size;

	if (!cast->size) {
		if (own_size < 1 || own_size > 8)
			return FAIL(error, "this needs a type with a width, such as u32");
		source->shape.type = scalar(arena, VALUE_INTEGER, own_size, cast->flags);
		source->location = object.location;
		source->kind = SOURCE_OBJECT;
	} else if (cast->kind == VALUE_IPV4 && object.type->kind == DATA_POINTER) {
		source->number = location_read(arena, object_target(object).location, 0, 32);
	} else if (cast->kind == VALUE_FLOAT && object.type->kind == DATA_FLOAT &&
		   cast->size != own_size) {
		return FAIL(error, "this is a floating-point number of another width");
	} else if (is_aggregate(object.type) || meaning.addressed) {
		source->number = location_read(arena, object.location, 0, 8 * cast->size);
	} else if (cast->size < own_size && cast->kind != VALUE_BOOL) {
		source->number = location_read(arena, object.location, 0, 8 * cast->size);
	} else {
		source->number = object_number(object);
	}
	if (cast->kind == VALUE_BOOL && !meaning.untyped)
		source->number =
			term_binary(arena, ARITH_BELOW, term_constant(arena, 0), source->number);
	return true;
}

bool field_source_of(struct field_source *source, struct meaning meaning, const struct cast *cast,
		     u32 size_limit, struct error *error)
{
	if (meaning.is_comm) {
		*source = (struct field_source){ SOURCE_COMM };
		source->shape.type =
			scalar(&meaning.object.type->inspection->arena, VALUE_CHARS, COMM_SIZE, 0);
		return !cast || (cast->kind == VALUE_STRING && !cast->count) ||
		       FAIL(error, "$comm is a string");
	}
	if (!cast)
		return take_as_declared(source, meaning, size_limit, error);
	*source = (struct field_source){ SOURCE_CAST, .cast = *cast };
	return cast_takes_address(cast) ? take_memory(source, meaning, size_limit, error)
					: take_number(source, meaning, error);
}

void field_source_widen(struct field_source *source, struct arena *arena)
{
	const struct value_type *type = source->shape.type;
	bool is_signed = type->flags & VALUE_SIGNED;

	if (type->size > 8)
		return;

	const struct term *low = location_read(arena, source->location, 0, 8 * type->size);

	low = term_extend(arena, low, 8 * type->size, is_signed);
	source->location =
		location_of_halves(arena, low,
				   is_signed ? term_apply(arena, ARITH_SHIFT_SIGNED, low, 63)
					     : term_constant(arena, 0));
}
