#include "probe/values/leaf_shapes.h"

#include <sys/param.h>

#define X87_SIZE 10 /* the rest is padding */

static struct shape *unnamed_shape(struct arena *arena, enum shape_kind kind,
				   struct location location, enum value_kind value_kind, u32 size)
{
	struct shape *shape = arena_allocate(arena, 1, sizeof(*shape));

	*shape = (struct shape){ kind, arena_allocate(arena, 1, sizeof(*shape->type)), location,
				 size };
	*shape->type = (struct value_type){ value_kind, size };
	return shape;
}

struct shape *shape_new(enum shape_kind kind, struct object object, enum value_kind value_kind,
			u32 size)
{
	struct shape *shape = unnamed_shape(&object.type->inspection->arena, kind, object.location,
					    value_kind, size);

	shape->type->name = data_type_declare(object.type, "");
	return shape;
}

void shape_add_part(struct shape *whole, struct shape *part, struct arena *arena)
{
	whole->parts = arena_extend(arena, whole->parts, whole->part_count, sizeof(struct shape *));
	whole->parts[whole->part_count++] = part;
}

void shape_add(struct shape *whole, const char *name, struct shape *part, struct arena *arena)
{
	struct value_type *type = whole->type;

	shape_add_part(whole, part, arena);
	type->size = MAX(type->size, part->offset + part->type->size);
	if (!name)
		return;
	ARENA_APPEND(arena, whole->members, type->count,
		     (struct value_member){ name, part->type, part->offset });
	type->members = whole->members;
}

void shape_add_variant(struct shape *whole, const char *name, struct shape *part,
		       const struct term *condition, struct arena *arena)
{
	part->offset = TAG_SIZE;
	part->condition = condition;
	shape_add(whole, name, part, arena);
}

struct shape *empty_payload(struct object whole)
{
	struct shape *shape = shape_new(SHAPE_BYTES, whole, VALUE_STRUCT, 0);

	shape->type->flags = VALUE_PAYLOAD;
	return shape;
}

static void add_names(struct value_type *made, struct data_type *type)
{
	struct value_name *names = NULL;

	data_type_fill(type);
	for (size_t i = 0; i < type->enumerator_count; i++) {
		unsigned int unused = 64 - 8 * type->size;
		u64 value = type->enumerators[i].value << unused;

		value = type->is_signed ? (u64)((s64)value >> unused) : value >> unused;
		ARENA_APPEND(&type->inspection->arena, names, made->count,
			     (struct value_name){ type->enumerators[i].name, value });
	}
	made->kind = VALUE_ENUM;
	made->names = names;
}

static struct shape *integer_shape(struct object object)
{
	struct data_type *type = object.type;
	bool is_bool = type->kind == DATA_BOOL && type->size <= 8;

	if (type->size > 8 && type->size != 16)
		return NULL;

	struct shape *shape =
		shape_new(SHAPE_BYTES, object, is_bool ? VALUE_BOOL : VALUE_INTEGER, type->size);

	shape->type->flags = (type->is_signed ? VALUE_SIGNED : 0) |
			     (type->is_char ? VALUE_CHARACTER : 0) |
			     (type->is_big_endian ? VALUE_BIG_ENDIAN : 0);
	/* Rust's () is an integer without bytes. */
	if (!type->size)
		*shape->type =
			(struct value_type){ VALUE_STRUCT, 0, VALUE_TUPLE, shape->type->name };
	else if (type->kind == DATA_ENUM && type->size <= 8)
		add_names(shape->type, type);
	return type->size || !strcmp(shape->type->name, "()") ? shape : NULL;
}

struct shape *scalar_shape(struct object object)
{
	const struct data_type *type = object.type;

	if (data_type_is_integral(type))
		return integer_shape(object);
	if (type->kind == DATA_POINTER || type->kind == DATA_REFERENCE)
		return shape_new(SHAPE_BYTES, object, VALUE_POINTER, type->size);
	if (type->kind != DATA_FLOAT || type->size < 4 || type->size > 16 || type->size % 4)
		return NULL;

	struct shape *shape = shape_new(SHAPE_BYTES, object, VALUE_FLOAT, type->size);

	if (type->is_quad && type->size == 16)
		shape->type->flags = VALUE_QUAD;
	else
		shape->size = MIN(shape->size, X87_SIZE);
	return shape;
}

struct shape *c_string_shape(struct object pointer)
{
	struct shape *shape = shape_new(SHAPE_C_STRING, pointer, VALUE_STRING, SLOT_SIZE);

	shape->location = object_target(pointer).location;
	return shape;
}

struct shape *shape_of_bytes(struct arena *arena, struct location start, const struct term *length)
{
	struct shape *shape = unnamed_shape(arena, SHAPE_RUN, start, VALUE_STRING, SLOT_SIZE);

	shape->count = length;
	return shape;
}

struct shape *text_shape(struct object whole, const struct sequence *text)
{
	struct shape *shape = shape_new(SHAPE_RUN, whole, VALUE_STRING, SLOT_SIZE);

	shape->location = text->start;
	shape->count = text->count;
	return shape;
}

/* nil, "an error's message", or {type="main.T"}. */
struct shape *go_interface_shape(struct object whole, const struct go_interface *interface)
{
	struct arena *arena = &whole.type->inspection->arena;
	struct shape *shape = shape_new(SHAPE_VARIANT, whole, VALUE_VARIANT, TAG_SIZE);
	struct shape *other = shape_new(SHAPE_STRUCT, whole, VALUE_STRUCT, 0);
	const struct phrase *name = &interface->type_name;

	shape->type->flags = VALUE_UNTAGGED;
	shape->subject = interface->type;
	shape_add_variant(shape, "nil", empty_payload(whole),
			  term_apply(arena, ARITH_EQUAL, interface->type, 0), arena);
	if (interface->is_error) {
		struct shape *message = shape_new(SHAPE_PHRASE, whole, VALUE_STRING, SLOT_SIZE);

		message->phrase = arena_copy(arena, &interface->message, sizeof(struct phrase));
		shape_add_variant(shape, "message", message, interface->has_message, arena);
	}
	shape_add(other, "type",
		  shape_of_bytes(arena, location_in_memory(arena, name->address), name->length),
		  arena);
	shape_add_variant(shape, "other", other, term_constant(arena, true), arena);
	return shape;
}
