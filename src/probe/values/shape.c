#include "probe/values/shape.h"

#include <sys/param.h>

#include "probe/values/leaf_shapes.h"
#include "probe/values/value_types.h"

#define DEPTH_LIMIT 24
#define TYPE_BUDGET 4000
#define C_STRING_LIMIT 48
#define UNROLLED_LIMIT 256

/* These bound a plan's steps, as a type may contain itself through a list or a reference. */
#define CONTAINER_BUDGET 300
#define GO_ERROR_COST 30
#define HOP_LIMIT 6

struct builder {
	struct arena *arena;
	struct shape_limits limits;
	int hop_limit;

	struct spending {
		int types;
		int containers;
		size_t c_strings;
	} spent;
	size_t c_string_limit; /* beyond it, they are shown as their pointers */
	bool bytes_only;       /* nothing may take the place of the value's own bytes */
	int depth;
	int hops; /* the lists and references on the way here */
	int most_hops;
	u32 unrolled; /* elements */
};

/* `is_held` says that a list or a variant holds the value. */
static struct shape *build(struct builder *builder, struct object object, u32 room, bool is_held);

static bool is_plain(const struct shape *shape)
{
	return shape->kind == SHAPE_BYTES && !shape->is_apart;
}

/* A term of its own, which the steps of a loop give a value. */
static const struct term *new_index(struct builder *builder)
{
	return term_leaf(builder->arena, TERM_REGISTER, POINT_ZERO);
}

static struct shape *build_element(struct builder *builder, struct object array,
				   const struct term *index, u32 room)
{
	struct sequence elements = { array.type->target, array.location };

	return build(builder, sequence_element(&elements, index), room, false);
}

/* An array that is not in memory has no address for a loop. */
static void unroll(struct builder *builder, struct shape *shape, struct object array, u32 room,
		   struct spending before)
{
	shape->kind = SHAPE_STRUCT;
	shape->size = 0;
	builder->unrolled += shape->type->count;
	for (u32 i = 0; i < shape->type->count; i++) {
		builder->spent = before;

		struct shape *element =
			build_element(builder, array, term_constant(builder->arena, i), room);

		element->offset = i * element->type->size;
		shape_add(shape, NULL, element, builder->arena);
	}
}

static struct shape *build_array(struct builder *builder, struct object array, u32 room,
				 u32 count_limit)
{
	const struct data_type *type = array.type;
	struct spending before = builder->spent;
	size_t limit = builder->c_string_limit;
	u64 stride = type->target->size;

	if (!type->count || !room)
		return NULL;

	u32 count = MIN(MIN(type->count, MAX(room / stride, 1)), count_limit ?: UINT32_MAX);
	struct shape *shape = shape_new(SHAPE_BYTES, array, VALUE_CHARS, MIN(count * stride, room));
	struct value_type *made = shape->type;

	made->flags = made->size < type->size ? VALUE_SHORTENED : 0;
	if (type->target->is_char)
		return shape;
	builder->c_string_limit = before.c_strings + (limit - MIN(before.c_strings, limit)) / count;
	shape->index = new_index(builder);

	struct shape *element = build_element(builder, array, shape->index, room);

	if (element) {
		made->kind = VALUE_ARRAY;
		made->element = element->type;
		made->count = count;
	}
	if (element && (!is_plain(element) || element->type->size != stride)) {
		made->count = MIN(count, room / MAX(element->type->size, 1));
		made->size = made->count * element->type->size;
		made->flags = made->count < type->count ? VALUE_SHORTENED : 0;
		shape->kind = SHAPE_ARRAY;
		if (location_address(array.location) || !array.location.count ||
		    builder->unrolled + made->count > UNROLLED_LIMIT)
			shape_add(shape, NULL, element, builder->arena);
		else
			unroll(builder, shape, array, room, before);
	}
	builder->c_string_limit = limit;
	builder->spent.c_strings += (builder->spent.c_strings - before.c_strings) * (count - 1);
	return element ? shape : NULL;
}

/* An empty base class, a flexible array, a vtable or padding. */
static bool holds_nothing(const struct data_member *member)
{
	struct data_type *type = member->type;

	if (member->name)
		return (type->kind == DATA_ARRAY && !type->count) ||
		       !strncmp(member->name, "_vptr", 5);
	return !data_type_has_members(type) ||
	       (!data_type_fill(type)->member_count && !type->incomplete);
}

static struct object bytes_of_member(struct builder *builder, struct location whole,
				     const struct data_member *member)
{
	return (struct object){ member->type,
				location_after(builder->arena, whole, member->bit_offset / 8 * 8) };
}

static struct shape *build_bits(struct object object, const struct data_member *member, u32 room)
{
	u32 size = howmany(member->bit_offset % 8 + member->bit_size, 8);
	struct shape *shape =
		data_type_is_integral(object.type) && object.type->size && size <= room
			? scalar_shape(object)
			: NULL;

	if (shape) {
		shape->type->flags &= ~VALUE_CHARACTER;
		shape->size = size;
	}
	return shape;
}

static struct shape *build_bytes(struct builder *builder, struct object object, u32 room)
{
	bool bytes_only = builder->bytes_only;

	builder->bytes_only = true;

	struct shape *shape = build(builder, object, room, false);

	builder->bytes_only = bytes_only;
	return shape;
}

/* A member that needs more than its own bytes goes after the struct's. */
static struct shape *build_member(struct builder *builder, const struct shape *whole,
				  const struct data_member *member, u32 room, bool is_held)
{
	struct object object = bytes_of_member(builder, whole->location, member);
	u64 start = member->bit_offset / 8;

	if (member->virtual_slot || start > whole->size)
		return NULL;

	u32 here = whole->size - start, after = room - whole->type->size;
	struct shape *part =
		member->bit_size ? build_bits(object, member, here)
		: !strcmp(member->name ?: "", "vtable") && is_rust_reference(object.type)
			? build_bytes(builder, object, here)
			: build(builder, object, MAX(here, after), is_held);

	if (part && !member->bit_size && part->type->size > MIN(member->type->size, here)) {
		if (part->type->size <= after) {
			part->offset = whole->type->size;
			part->is_apart = true;
			return part;
		}
		part = build_bytes(builder, object, here);
	}
	if (part) {
		part->offset = start;
		part->is_copied = !part->is_apart;
	}
	return part;
}

static struct shape *build_struct(struct builder *builder, struct object object, u32 room,
				  bool is_held)
{
	struct data_type *type = data_type_fill(object.type);
	struct shape *shape = shape_new(SHAPE_BYTES, object, VALUE_STRUCT, MIN(type->size, room));
	bool bytes_only = builder->bytes_only;

	builder->bytes_only |= type->kind == DATA_UNION && type->member_count > 1;
	shape->type->flags = type->incomplete ? VALUE_SHORTENED : 0;
	for (const struct data_member *member = type->members;
	     member < type->members + type->member_count; member++) {
		if (holds_nothing(member))
			continue;

		struct shape *part = build_member(builder, shape, member, room, is_held);
		u32 size = shape->type->size;

		if (!part || (!member->name && part->type->flags & VALUE_SHORTENED))
			shape->type->flags = VALUE_SHORTENED;
		if (!part)
			continue;
		shape_add(shape, member->name ?: "", part, builder->arena);
		if (member->bit_size) {
			shape->members[shape->type->count - 1].bit_offset = member->bit_offset % 8;
			shape->members[shape->type->count - 1].bit_size = member->bit_size;
			shape->type->size = size;
		}
		if (!is_plain(part))
			shape->kind = SHAPE_STRUCT;
	}
	builder->bytes_only = bytes_only;
	name_clashing_bases(shape->type, shape->members);
	return shape;
}

/* Returns NULL at the limit. */
static struct shape *build_after_hop(struct builder *builder, struct object object, u32 room)
{
	if (builder->hops == builder->hop_limit)
		return NULL;
	builder->hops++;
	builder->most_hops = MAX(builder->most_hops, builder->hops);

	struct shape *shape = build(builder, object, room, true);

	builder->hops--;
	return shape;
}

static struct shape *build_list(struct builder *builder, struct object whole,
				const struct sequence *sequence)
{
	static const struct value_type byte = { VALUE_INTEGER, 1 };
	struct shape *shape = shape_new(SHAPE_RUN, whole, VALUE_LIST, SLOT_SIZE);

	shape->location = sequence->start;
	shape->count = sequence->count;
	shape->index = new_index(builder);
	shape->type->element = &byte;

	struct shape *element = build_after_hop(builder, sequence_element(sequence, shape->index),
						builder->limits.size);

	/* Without a share, it is cut before its first element. */
	if (!element || !element->type->size)
		return shape;
	shape->share = builder->limits.share;
	shape->type->element = element->type;
	if (!is_plain(element) || element->type->size != sequence->element->size ||
	    sequence->is_bits)
		shape_add_part(shape, element, builder->arena);
	return shape;
}

static struct shape *or_cut(struct shape *payload, struct object whole)
{
	if (!payload) {
		payload = empty_payload(whole);
		payload->type->flags |= VALUE_SHORTENED;
	}
	return payload;
}

static struct shape *build_payload(struct builder *builder, struct object variant, u32 room)
{
	const struct data_type *type = data_type_fill(variant.type);
	const struct data_member *first = type->members;

	if (!type->member_count)
		return empty_payload(variant);

	bool is_tuple = !strcmp(first->name ?: "", "__0");

	if (is_tuple && type->member_count == 1)
		return or_cut(build(builder, bytes_of_member(builder, variant.location, first),
				    room, true),
			      variant);

	struct shape *shape = build_struct(builder, variant, room, true);

	shape->type->flags |= VALUE_PAYLOAD | (is_tuple ? VALUE_TUPLE : 0);
	return shape;
}

static struct shape *build_enum(struct builder *builder, struct object whole, u32 room)
{
	const struct data_type *type = whole.type;
	struct shape *shape = shape_new(SHAPE_VARIANT, whole, VALUE_VARIANT, TAG_SIZE);
	size_t count = MIN(type->variant_count, TYPE_BUDGET), last = default_variant(type);

	shape->subject = object_discriminant(whole);
	builder->depth++;
	for (size_t i = 0; i <= count; i++) {
		size_t index = i < count ? i : last;

		if (i < count ? !type->variants[i].numbered
			      : last >= count || count < type->variant_count)
			continue;
		shape_add_variant(
			shape, type->variants[index].member.name,
			build_payload(builder, object_variant(whole, index), room - TAG_SIZE),
			i < count ? is_numbered_variant(type, i, shape->subject)
				  : term_constant(builder->arena, true),
			builder->arena);
	}
	builder->depth--;
	return shape;
}

static struct shape *build_optional(struct builder *builder, struct object whole,
				    struct object value, const struct term *is_set, u32 room)
{
	struct arena *arena = builder->arena;
	struct shape *shape = shape_new(SHAPE_VARIANT, whole, VALUE_VARIANT, TAG_SIZE);
	struct shape *held = or_cut(build(builder, value, room - TAG_SIZE, true), whole);

	/* An optional that holds an empty one is not empty itself. */
	shape->type->flags = held->kind == SHAPE_VARIANT ? 0 : VALUE_UNTAGGED;
	shape->subject = is_set;
	shape_add_variant(shape, "nullopt", empty_payload(whole),
			  term_apply(arena, ARITH_EQUAL, is_set, 0), arena);
	shape_add_variant(shape, "value", held, term_apply(arena, ARITH_EQUAL, is_set, 1), arena);
	return shape;
}

static bool refers_to_contents(struct data_type *type)
{
	while (is_rust_reference(type))
		type = type->target;
	return type->kind == DATA_ARRAY || is_container(type);
}

static struct shape *build_container(struct builder *builder, struct object object, u32 room,
				     bool is_held)
{
	struct go_interface interface;
	struct sequence sequence;
	const struct term *is_set;
	struct object value;

	if (is_rust_reference(object.type) && (is_held || refers_to_contents(object.type))) {
		struct shape *target = build_after_hop(builder, object_target(object), room);

		if (target)
			target->is_apart = true;
		return target;
	}
	if (object.type->kind != DATA_STRUCT)
		return NULL;
	if (object_sequence(object, &sequence))
		return sequence.is_text ? text_shape(object, &sequence)
					: build_list(builder, object, &sequence);
	if (object_optional(object, &value, &is_set))
		return build_optional(builder, object, value, is_set, room);
	if (room >= TAG_SIZE + SLOT_SIZE && object_go_interface(object, &interface)) {
		builder->spent.containers += interface.is_error ? GO_ERROR_COST : 0;
		return go_interface_shape(object, &interface);
	}
	return data_type_fill(object.type)->variant_count ? build_enum(builder, object, room)
							  : NULL;
}

/* Bytes are seldom both constant and called "unsigned char" unless they are text. */
static bool points_to_text(const struct data_type *type)
{
	const struct data_type *target = type->target;

	return type->kind == DATA_POINTER &&
	       (target->is_char ||
		(target->is_const && target->name && !strcmp(target->name, "unsigned char")));
}

static struct shape *build_any(struct builder *builder, struct object object, u32 room,
			       bool is_held)
{
	bool may_replace = !builder->bytes_only && room >= SLOT_SIZE;
	struct data_type *type = object.type;
	u32 elements = builder->limits.elements;
	struct object array;
	struct shape *shape;

	if (may_replace && points_to_text(type) &&
	    builder->spent.c_strings < builder->c_string_limit) {
		builder->spent.c_strings++;
		return c_string_shape(object);
	}
	if (may_replace && builder->spent.containers < CONTAINER_BUDGET &&
	    (shape = build_container(builder, object, room, is_held))) {
		builder->spent.containers++;
		return shape;
	}
	if (object_inner_array(object, &array))
		return build_array(builder, array, room, elements);
	if (type->kind == DATA_ARRAY)
		return build_array(builder, object, room, type->target->is_char ? 0 : elements);
	if (data_type_has_members(type))
		return build_struct(builder, object, room, false);
	return type->size <= room ? scalar_shape(object) : NULL;
}

static struct shape *build(struct builder *builder, struct object object, u32 room, bool is_held)
{
	if (builder->depth >= DEPTH_LIMIT || ++builder->spent.types > TYPE_BUDGET)
		return NULL;
	builder->depth++;

	struct shape *shape = build_any(builder, object, room, is_held);

	builder->depth--;
	return shape;
}

/* A value that is too large loses its deepest parts, and not its last ones. */
struct shape *shape_of(struct object object, struct shape_limits limits)
{
	for (int hop_limit = HOP_LIMIT;;) {
		struct builder builder = { &object.type->inspection->arena, limits, hop_limit,
					   .c_string_limit = C_STRING_LIMIT };
		struct shape *shape = build(&builder, object, limits.size, false);

		if (!builder.most_hops || (builder.spent.types <= TYPE_BUDGET &&
					   builder.spent.containers < CONTAINER_BUDGET))
			return shape;
		hop_limit = builder.most_hops - 1;
	}
}
