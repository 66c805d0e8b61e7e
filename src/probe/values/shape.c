#include "probe/values/shape.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

#define DEPTH_LIMIT 24
#define TYPE_BUDGET 4000
#define TEXT_LIMIT 48

struct builder {
	struct arena *arena;
	struct shape shape;
	int types;
	int depth;
	size_t text_limit; /* beyond it, strings are shown as their pointers */
};

static struct value_type *build(struct builder *builder, struct data_type *type, u64 offset,
				u32 room);

static struct value_type *make(struct builder *builder, const struct data_type *type,
			       enum value_kind kind, u32 size)
{
	struct value_type *made = arena_allocate(builder->arena, 1, sizeof(*made));

	*made = (struct value_type){ kind, size, .name = data_type_declare(type, "") };
	return made;
}

/* Bytes are seldom both constant and called "unsigned char" unless they are text. */
static bool points_to_text(const struct data_type *type)
{
	const struct data_type *target = type->target;

	return type->kind == DATA_POINTER &&
	       (target->is_char ||
		(target->is_const && target->name && !strcmp(target->name, "unsigned char")));
}

static struct value_type *build_text(struct builder *builder, struct data_type *type, u64 offset)
{
	struct counted_text text = { 0 };
	bool counted = is_counted_text(type, &text);

	/* A slot is larger than a 32-bit pointer, so only a whole field has room for it. */
	if ((!counted && !points_to_text(type)) ||
	    builder->shape.text_count >= builder->text_limit ||
	    (builder->depth > 1 && type->size && type->size < sizeof(struct string_slot)))
		return NULL;
	ARENA_APPEND(builder->arena, builder->shape.texts, builder->shape.text_count,
		     (struct text_slot){ offset, offset + text.pointer_offset,
					 offset + text.length_offset, counted });
	return make(builder, type, VALUE_STRING, sizeof(struct string_slot));
}

static struct value_type *build_integer(struct builder *builder, struct data_type *type)
{
	enum value_kind kind = type->kind == DATA_BOOL ? VALUE_BOOL : VALUE_INTEGER;
	struct value_type *made =
		make(builder, type, type->size > 8 ? VALUE_INTEGER : kind, type->size);
	struct value_name *names = NULL;

	if (!type->size || (type->size > 8 && type->size != 16))
		return NULL;
	made->flags = (type->is_signed ? VALUE_SIGNED : 0) | (type->is_char ? VALUE_CHARACTER : 0) |
		      (type->is_big_endian ? VALUE_BIG_ENDIAN : 0);
	if (type->kind != DATA_ENUM || type->size > 8)
		return made;
	data_type_fill(type);
	for (size_t i = 0; i < type->enumerator_count; i++) {
		unsigned int unused = 64 - 8 * type->size;
		u64 value = type->enumerators[i].value << unused;

		value = type->is_signed ? (u64)((s64)value >> unused) : value >> unused;
		ARENA_APPEND(builder->arena, names, made->count,
			     (struct value_name){ type->enumerators[i].name, value });
	}
	made->kind = VALUE_ENUM;
	made->names = names;
	return made;
}

/* The first element's strings are in the shape already. */
static void repeat_texts(struct builder *builder, size_t first, const struct value_type *array,
			 u64 stride)
{
	struct shape *shape = &builder->shape;
	size_t end = shape->text_count;

	for (u32 i = 1; i < array->count; i++) {
		for (size_t j = first; j < end; j++) {
			struct text_slot slot = shape->texts[j];

			slot.offset += i * array->element->size;
			slot.pointer_offset += i * stride;
			slot.length_offset += i * stride;
			ARENA_APPEND(builder->arena, shape->texts, shape->text_count, slot);
		}
	}
}

static struct value_type *build_array(struct builder *builder, struct data_type *type, u64 offset,
				      u32 room)
{
	size_t first = builder->shape.text_count, limit = builder->text_limit;
	u64 stride = type->target->size;

	if (!type->count || !room)
		return NULL;

	u32 count = MIN(type->count, MAX(room / stride, 1));
	struct value_type *made = make(builder, type, VALUE_CHARS, MIN(count * stride, room));

	if (made->size < type->size)
		made->flags = VALUE_SHORTENED;
	if (type->target->is_char)
		return made;
	builder->text_limit = first + (limit - MIN(first, limit)) / count;
	made->element = build(builder, type->target, offset, room);
	builder->text_limit = limit;
	if (!made->element)
		return NULL;
	made->kind = VALUE_ARRAY;
	made->count = count;
	repeat_texts(builder, first, made, stride);
	return made;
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

static struct value_type *build_member(struct builder *builder, const struct data_member *member,
				       u64 offset, u32 size)
{
	u64 start = member->bit_offset / 8;

	if (member->virtual_slot || start > size)
		return NULL;
	if (!member->bit_size)
		return build(builder, member->type, offset + start, size - start);
	if (!data_type_is_integral(member->type) ||
	    howmany(member->bit_offset + member->bit_size, 8) > size)
		return NULL;

	struct value_type *made = build_integer(builder, member->type);

	if (made)
		made->flags &= ~VALUE_CHARACTER;
	return made;
}

static size_t count_name(const struct value_type *type, const char *name)
{
	size_t count = 0;

	for (u32 i = 0; i < type->count && type->kind == VALUE_STRUCT; i++) {
		const struct value_member *member = &type->members[i];

		count += *member->name ? !strcmp(member->name, name)
				       : count_name(member->type, name);
	}
	return count;
}

static bool shares_a_name(const struct value_type *whole, const struct value_type *base)
{
	for (u32 i = 0; i < base->count && base->kind == VALUE_STRUCT; i++) {
		const struct value_member *member = &base->members[i];

		if (*member->name ? count_name(whole, member->name) > 1
				  : shares_a_name(whole, member->type))
			return true;
	}
	return false;
}

static struct value_type *build_struct(struct builder *builder, struct data_type *type, u64 offset,
				       u32 room)
{
	struct value_type *made =
		make(builder, type, VALUE_STRUCT, MIN(data_type_fill(type)->size, room));
	size_t limit = builder->text_limit;
	struct value_member *members = NULL;

	/* A string's slot would overwrite what the union's other members are. */
	if (type->kind == DATA_UNION && type->member_count > 1)
		builder->text_limit = 0;
	made->flags = type->incomplete ? VALUE_SHORTENED : 0;
	for (size_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];

		if (holds_nothing(member))
			continue;

		struct value_type *part = build_member(builder, member, offset, made->size);

		if (!part || (!member->name && part->flags & VALUE_SHORTENED))
			made->flags = VALUE_SHORTENED;
		if (part)
			ARENA_APPEND(builder->arena, members, made->count,
				     (struct value_member){
					     member->name ?: "", part, member->bit_offset / 8,
					     member->bit_size ? member->bit_offset % 8 : 0,
					     member->bit_size });
	}
	builder->text_limit = limit;
	made->members = members;
	/* A base class's members move up, unless a name would then occur twice. */
	for (u32 i = 0; i < made->count; i++) {
		if (!*members[i].name &&
		    (members[i].type->kind != VALUE_STRUCT || shares_a_name(made, members[i].type)))
			members[i].name = members[i].type->name;
	}
	return made;
}

static struct value_type *build_plain(struct builder *builder, struct data_type *type, u64 offset,
				      u32 room)
{
	struct value_type *made;

	if (type->kind == DATA_ARRAY)
		return build_array(builder, type, offset, room);
	if (data_type_has_members(type))
		return build_struct(builder, type, offset, room);
	if (type->size > room)
		return NULL;
	if (data_type_is_integral(type))
		return build_integer(builder, type);
	if (type->kind == DATA_POINTER || type->kind == DATA_REFERENCE)
		return make(builder, type, VALUE_POINTER, type->size);
	if (type->kind != DATA_FLOAT || type->size < 4 || type->size > 16 || type->size % 4)
		return NULL;
	made = make(builder, type, VALUE_FLOAT, type->size);
	made->flags = type->is_quad && type->size == 16 ? VALUE_QUAD : 0;
	return made;
}

static struct value_type *build(struct builder *builder, struct data_type *type, u64 offset,
				u32 room)
{
	struct value_type *made = NULL;

	if (builder->depth == DEPTH_LIMIT || ++builder->types > TYPE_BUDGET)
		return NULL;
	builder->depth++;
	if (room >= sizeof(struct string_slot))
		made = build_text(builder, type, offset);
	if (!made)
		made = build_plain(builder, type, offset, room);
	builder->depth--;
	return made;
}

struct shape shape_of(struct data_type *type, u32 size_limit)
{
	struct builder builder = { &type->inspection->arena, .text_limit = TEXT_LIMIT };

	builder.shape.type = build(&builder, type, 0, size_limit);
	return builder.shape;
}

static bool same_member(const struct value_member *a, const struct value_member *b)
{
	return a->offset == b->offset && a->bit_offset == b->bit_offset &&
	       a->bit_size == b->bit_size && !strcmp(a->name, b->name) &&
	       same_value_type(a->type, b->type);
}

bool same_value_type(const struct value_type *a, const struct value_type *b)
{
	if (a->kind != b->kind || a->size != b->size || a->flags != b->flags ||
	    a->count != b->count)
		return false;
	for (u32 i = 0; i < a->count; i++) {
		if (a->kind == VALUE_STRUCT && !same_member(&a->members[i], &b->members[i]))
			return false;
		if (a->kind == VALUE_ENUM && (a->names[i].value != b->names[i].value ||
					      strcmp(a->names[i].name, b->names[i].name) != 0))
			return false;
	}
	return a->kind != VALUE_ARRAY || same_value_type(a->element, b->element);
}

const struct value_type *add_value_type(struct point *point, const struct value_type *type)
{
	struct value_member *members = NULL;
	struct value_type own = *type;

	for (size_t i = 0; i < point->type_count; i++) {
		if (same_value_type(point->types[i], type) &&
		    !strcmp(point->types[i]->name, type->name ?: ""))
			return point->types[i];
	}
	if (type->kind == VALUE_ARRAY)
		own.element = add_value_type(point, type->element);
	if (type->kind == VALUE_STRUCT) {
		own.members = members = allocate(type->count + 1, sizeof(*members));
		for (u32 i = 0; i < type->count; i++) {
			members[i] = type->members[i];
			members[i].type = add_value_type(point, members[i].type);
		}
	}

	const struct value_type *added = point_add_type(point, &own);

	free(members);
	return added;
}
