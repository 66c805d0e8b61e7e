#include "event/point.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

#define DEPTH_LIMIT 32
#define WEIGHT_LIMIT 100000

void *point_keep(struct point *point, const void *bytes, size_t size)
{
	return arena_copy(&point->arena, bytes, size);
}

const char *point_keep_text(struct point *point, const char *text)
{
	return text && *text ? point_keep(point, text, strlen(text)) : "";
}

struct point *point_new(enum point_kind kind, const char *system, const char *name)
{
	struct point *point = allocate(1, sizeof(*point));

	point->kind = kind;
	point->system = point_keep_text(point, system);
	point->name = point_keep_text(point, name);
	point->full_name = arena_format(&point->arena, "%s%s%s", system, *system ? ":" : "", name);
	point->place = point->format = "";
	return point;
}

void point_free(struct point *point)
{
	if (!point)
		return;
	arena_free(&point->arena);
	free(point->types);
	free(point->fields);
	free(point);
}

static bool has_sound_size(const struct value_type *type)
{
	u32 size = type->size;

	switch (type->kind) {
	case VALUE_INTEGER:
		return (size >= 1 && size <= 8) || size == 16;
	case VALUE_BOOL:
	case VALUE_ENUM:
		return size >= 1 && size <= 8;
	case VALUE_FLOAT:
		return size == 4 || size == 8 || size == 10 || size == 12 || size == 16;
	case VALUE_POINTER:
		return size == 4 || size == 8;
	case VALUE_STRING:
		return size == sizeof(struct string_slot);
	case VALUE_ARRAY:
		return type->element && (u64)type->element->size * type->count <= size;
	case VALUE_LIST:
		return size == sizeof(struct string_slot) && type->element && type->element->size;
	case VALUE_VARIANT:
		return size >= sizeof(struct variant_tag);
	case VALUE_IPV4:
		return size == 4;
	case VALUE_IPV6:
		return size == 16;
	default:
		return type->kind < VALUE_KIND_COUNT;
	}
}

static bool member_fits(const struct value_member *member, u32 size)
{
	if (!member->type)
		return false;
	if (!member->bit_size)
		return (u64)member->offset + member->type->size <= size;
	return member->type->kind <= VALUE_ENUM && member->bit_size <= 64 &&
	       member->bit_offset < 64 &&
	       (u64)member->offset + (member->bit_offset + member->bit_size + 7U) / 8 <= size;
}

/* Sets what the point knows of it. */
static bool is_sound(struct value_type *type)
{
	u64 weight = 1;

	type->depth = 1;
	type->has_lists = type->kind == VALUE_LIST;
	if (type->size > POINT_DATA_LIMIT || !has_sound_size(type))
		return false;
	if (value_has_elements(type)) {
		type->depth += type->element->depth;
		type->has_lists |= type->element->has_lists;
		weight += (u64)(type->kind == VALUE_LIST ? 1 : type->count) * type->element->weight;
	}
	for (u32 i = 0; value_has_members(type) && i < type->count; i++) {
		const struct value_type *part = type->members[i].type;

		if (!member_fits(&type->members[i], type->size))
			return false;
		type->depth = MAX(type->depth, part->depth + 1);
		type->has_lists |= part->has_lists;
		weight = type->kind == VALUE_STRUCT ? weight + part->weight
						    : MAX(weight, part->weight + 1ULL);
	}
	type->weight = weight;
	return type->depth <= DEPTH_LIMIT && weight <= WEIGHT_LIMIT;
}

const struct value_type *point_add_type(struct point *point, const struct value_type *type)
{
	struct value_type checked = *type;

	if (!is_sound(&checked))
		return NULL;

	struct value_type *kept = point_keep(point, &checked, sizeof(checked));

	kept->name = point_keep_text(point, type->name);
	kept->index = point->type_count;
	if (value_has_members(type)) {
		struct value_member *members =
			point_keep(point, type->members, type->count * sizeof(*members));

		for (u32 i = 0; i < type->count; i++)
			members[i].name = point_keep_text(point, members[i].name);
		kept->members = members;
	} else if (type->kind == VALUE_ENUM) {
		struct value_name *names =
			point_keep(point, type->names, type->count * sizeof(*names));

		for (u32 i = 0; i < type->count; i++)
			names[i].name = point_keep_text(point, names[i].name);
		kept->names = names;
	} else if (type->kind != VALUE_ARRAY) {
		kept->count = 0;
	}
	APPEND(point->types, point->type_count, kept);
	return kept;
}

const struct value_type *point_add_scalar(struct point *point, enum value_kind kind, u32 size,
					  u32 flags)
{
	return point_add_type(point, &(struct value_type){ kind, size, flags });
}

void point_place_field(struct point *point, struct point_field field)
{
	field.name = point_keep_text(point, field.name);
	APPEND(point->fields, point->field_count, field);
}

static u32 captured_end(const struct point_field *field)
{
	return field_state_offset(field) + 1 + (field_hole_size(field) ? sizeof(u64) : 0);
}

bool point_add_field(struct point *point, const char *name, const struct value_type *type)
{
	struct point_field field = { name, type, PLACE_CAPTURED, point->fixed_size };

	if (!type || captured_end(&field) > POINT_FIXED_LIMIT)
		return false;
	point->fixed_size = captured_end(&field);
	point_place_field(point, field);
	return true;
}

const struct point_field *point_find_field(const struct point *point, const char *name)
{
	for (size_t i = 0; i < point->field_count; i++) {
		if (!strcmp(point->fields[i].name, name))
			return &point->fields[i];
	}
	return NULL;
}

size_t add_point_record(struct buffer *batch, const struct point_record *record, const void *data,
			size_t size)
{
	struct point_record whole = *record;
	struct piece piece = { 0, size, PIECE_POINT_DATA };
	size_t start = batch->size;

	whole.task.head.kind = RECORD_POINT;
	whole.task.head.size = sizeof(whole) + (size ? sizeof(piece) + RECORD_ALIGN(size) : 0);
	buffer_add(batch, &whole, sizeof(whole));
	if (size) {
		buffer_add(batch, &piece, sizeof(piece));
		buffer_add(batch, data, size);
		buffer_repeat(batch, 0, RECORD_ALIGN(size) - size);
	}
	return start;
}

bool point_hit_of(const struct event *event, struct point_hit *hit)
{
	const struct point_record *record = (const struct point_record *)event->record;
	struct pieces pieces = pieces_of(event->record, sizeof(*record));
	const struct piece *data = pieces_first_of_kind(&pieces, (enum piece_kind)PIECE_POINT_DATA);

	*hit = (struct point_hit){ event->point, record, event->definitions,
				   data ? piece_bytes(data) : (const void *)record,
				   data ? data->size : 0 };
	return hit->point;
}

u64 point_hit_key(const struct point_hit *hit, unsigned int piece_kind)
{
	struct pieces pieces = pieces_of(&hit->record->task.head, sizeof(*hit->record));
	const struct piece *piece = pieces_first_of_kind(&pieces, piece_kind);

	return piece ? piece->key : 0;
}

static bool find_captured(struct point_value *value, const struct point_field *field)
{
	if (captured_end(field) > value->data_size)
		return false;

	const u8 *state = value->data + field_state_offset(field);

	value->hole_size = field_hole_size(field);
	if (value->hole_size)
		memcpy(&value->holes, state + 1, sizeof(value->holes));
	value->state = *state <= VALUE_WHOLE ? *state : VALUE_UNREADABLE;
	return true;
}

struct byte_range point_hit_bytes(const struct point_hit *hit, enum field_place place,
				  size_t offset, size_t size)
{
	bool is_dynamic = place == PLACE_DATA_LOC || place == PLACE_REL_LOC;

	if (offset + (is_dynamic ? sizeof(u32) : 0) > hit->size)
		return (struct byte_range){ hit->data, 0, ABSENT_UNREADABLE };
	if (is_dynamic) {
		u32 location = load_unsigned(hit->data + offset, sizeof(location));

		offset = (location & 0xffff) + (place == PLACE_REL_LOC ? offset + sizeof(u32) : 0);
		size = location >> 16;
	} else if (place == PLACE_FIXED && !size) {
		size = hit->size - offset;
	}

	size_t start = MIN(offset, hit->size);

	return (struct byte_range){ hit->data + start, MIN(size, hit->size - start),
				    offset + size > hit->size ? ABSENT_UNREADABLE
							      : ABSENT_BY_CHOICE };
}

struct point_value point_hit_value(const struct point_hit *hit, const struct point_field *field)
{
	struct byte_range range =
		point_hit_bytes(hit, field->place, field->offset, field->type->size);
	struct point_value value = { field->type, VALUE_WHOLE,	       range.bytes,
				     range.size,  hit->definitions,    hit->data,
				     hit->size,	  .field = range.bytes };

	if (range.rest == ABSENT_UNREADABLE || range.size < field->type->size ||
	    (field->place == PLACE_CAPTURED && !find_captured(&value, field)))
		return (struct point_value){ field->type, VALUE_UNREADABLE };
	if (hit->definitions && hit->point->kind != POINT_TRACEPOINT)
		value.limit = hit->definitions->value_limit;
	value_settle(&value);
	if (field->type->has_lists && !value_is_bounded(&value))
		return (struct point_value){ field->type, VALUE_UNREADABLE };
	return value;
}

void point_hit_write(const struct point_hit *hit, struct writer *out)
{
	for (size_t i = 0; i < hit->point->field_count; i++) {
		const struct point_field *field = &hit->point->fields[i];

		if (!value_has_parts(field->type) && !writer_wants(out, field->name))
			continue;

		struct point_value value = point_hit_value(hit, field);

		out->ops->field(out, field->name, FIELD_NAMED);
		write_value(out, &value);
	}
}
