/* A DEFINE_POINT, as docs/tracepoints.md specifies it: numbers in LEB128, and counted texts. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/point.h"

static void add_number(struct buffer *bytes, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		buffer_add_char(bytes, (char)(number | 0x80));
	buffer_add_char(bytes, (char)number);
}

static void add_bytes(struct buffer *bytes, const void *more, size_t size)
{
	add_number(bytes, size);
	buffer_add(bytes, size ? more : "", size);
	buffer_add_char(bytes, '\0');
}

static void add_text(struct buffer *bytes, const char *text)
{
	add_bytes(bytes, text, strlen(text));
}

static void add_type(struct buffer *bytes, const struct value_type *type)
{
	add_number(bytes, type->kind);
	add_number(bytes, type->size);
	add_number(bytes, type->flags);
	add_text(bytes, type->name);
	add_number(bytes, type->count);
	if (value_has_elements(type))
		add_number(bytes, type->element->index);
	for (u32 i = 0; value_has_members(type) && i < type->count; i++) {
		add_text(bytes, type->members[i].name);
		add_number(bytes, type->members[i].type->index);
		add_number(bytes, type->members[i].offset);
		add_number(bytes, type->members[i].bit_offset);
		add_number(bytes, type->members[i].bit_size);
	}
	for (u32 i = 0; type->kind == VALUE_ENUM && i < type->count; i++) {
		add_text(bytes, type->names[i].name);
		add_number(bytes, type->names[i].value);
	}
}

void add_point_definition(struct buffer *batch, u32 id, const struct point *point)
{
	SCOPED_BUFFER struct buffer bytes = { 0 };

	add_number(&bytes, point->kind);
	add_text(&bytes, point->system);
	add_text(&bytes, point->name);
	add_text(&bytes, point->full_name);
	add_text(&bytes, point->place);
	add_text(&bytes, point->format);
	add_bytes(&bytes, point->attributes, point->attributes_size);
	add_number(&bytes, point->flags);
	add_number(&bytes, point->period);
	add_number(&bytes, point->fixed_size);
	add_number(&bytes, point->type_count);
	for (size_t i = 0; i < point->type_count; i++)
		add_type(&bytes, point->types[i]);
	add_number(&bytes, point->field_count);
	for (size_t i = 0; i < point->field_count; i++) {
		add_text(&bytes, point->fields[i].name);
		add_number(&bytes, point->fields[i].type->index);
		add_number(&bytes, point->fields[i].place);
		add_number(&bytes, point->fields[i].offset);
	}
	add_definition(batch, DEFINE_POINT, id, bytes.bytes, bytes.size);
}

struct reader {
	const u8 *next;
	const u8 *end;
	struct point *point;
	bool damaged;
};

static u64 read_number(struct reader *reader, u64 limit)
{
	u64 number = 0;

	for (unsigned int shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
		number |= (u64)(*reader->next & 0x7f) << shift;
		if (*reader->next++ & 0x80)
			continue;
		if (number <= limit)
			return number;
		break;
	}
	reader->damaged = true;
	return 0;
}

/* Of things that take a byte or more each. */
static u32 read_count(struct reader *reader)
{
	return read_number(reader, reader->end - reader->next);
}

static const char *read_bytes(struct reader *reader, u32 *size)
{
	*size = read_count(reader);

	const u8 *start = reader->next;

	if (*size >= reader->end - start || start[*size]) {
		reader->damaged = true;
		*size = 0;
		return "";
	}
	reader->next += *size + 1;
	return (const char *)start;
}

static const char *read_text(struct reader *reader)
{
	u32 size;

	return read_bytes(reader, &size);
}

/* Names are printed as they are, so they must not hold commands for a terminal. */
static const char *read_name(struct reader *reader)
{
	const char *name = read_text(reader);

	for (const char *c = name; *c; c++)
		reader->damaged |= (u8)*c < ' ' || *c == 0x7f;
	return name;
}

static const struct value_type *read_reference(struct reader *reader)
{
	u64 index = read_number(reader, UINT32_MAX);

	if (index < reader->point->type_count)
		return reader->point->types[index];
	reader->damaged = true;
	return NULL;
}

static void read_type(struct reader *reader)
{
	struct value_type type = { read_number(reader, VALUE_KIND_COUNT - 1) };
	SCOPED_MEMORY struct value_member *members = NULL;
	SCOPED_MEMORY struct value_name *names = NULL;

	type.size = read_number(reader, POINT_DATA_LIMIT);
	type.flags = read_number(reader, UINT32_MAX);
	type.name = read_text(reader);
	type.count =
		type.kind == VALUE_ARRAY ? read_number(reader, UINT32_MAX) : read_count(reader);
	if (value_has_elements(&type))
		type.element = read_reference(reader);
	else if (value_has_members(&type))
		type.members = members = allocate(type.count + 1, sizeof(*members));
	else if (type.kind == VALUE_ENUM)
		type.names = names = allocate(type.count + 1, sizeof(*names));
	for (u32 i = 0; members && i < type.count; i++) {
		members[i].name = read_name(reader);
		members[i].type = read_reference(reader);
		members[i].offset = read_number(reader, POINT_DATA_LIMIT);
		members[i].bit_offset = read_number(reader, UINT8_MAX);
		members[i].bit_size = read_number(reader, UINT8_MAX);
	}
	for (u32 i = 0; names && i < type.count; i++) {
		names[i].name = read_name(reader);
		names[i].value = read_number(reader, UINT64_MAX);
	}
	reader->damaged = reader->damaged || !point_add_type(reader->point, &type);
}

static void read_field(struct reader *reader)
{
	struct point_field field = { read_name(reader) };

	field.type = read_reference(reader);
	field.place = read_number(reader, PLACE_COUNT - 1);
	field.offset = read_number(reader, POINT_DATA_LIMIT);
	point_place_field(reader->point, field);
}

struct point *point_parse(const void *bytes, size_t size)
{
	struct reader reader = { bytes, (const u8 *)bytes + size };
	enum point_kind kind = read_number(&reader, POINT_KIND_COUNT - 1);
	const char *system = read_name(&reader);
	struct point *point = reader.point = point_new(kind, system, read_name(&reader));

	point->full_name = point_keep_text(point, read_name(&reader));
	point->place = point_keep_text(point, read_text(&reader));
	point->format = point_keep_text(point, read_text(&reader));

	const char *attributes = read_bytes(&reader, &point->attributes_size);

	if (point->attributes_size)
		point->attributes = point_keep(point, attributes, point->attributes_size);
	point->flags = read_number(&reader, UINT32_MAX);
	point->period = read_number(&reader, UINT64_MAX);
	point->fixed_size = read_number(&reader, POINT_DATA_LIMIT);
	for (u32 left = read_count(&reader); left && !reader.damaged; left--)
		read_type(&reader);
	for (u32 left = read_count(&reader); left && !reader.damaged; left--)
		read_field(&reader);
	if (!reader.damaged)
		return point;
	point_free(point);
	return NULL;
}
