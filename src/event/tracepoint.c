/*
 * Makes typed fields of a format file's lines: field:TYPE NAME[COUNT]; offset:N; size:N; signed:N;
 */
#include "event/tracepoint.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"

#define DECLARATION_SIZE 256

struct known_type {
	const char *names; /* each between bars */
	u32 size;
	u32 flags;
};

/* The format gives no element's size, and calls every argument of a system call unsigned. */
static const struct known_type known_types[] = {
	{ "|char|signed char|s8|int8_t|", 1, VALUE_SIGNED },
	{ "|unsigned char|u8|uint8_t|bool|", 1 },
	{ "|short|short int|s16|int16_t|", 2, VALUE_SIGNED },
	{ "|unsigned short|u16|uint16_t|umode_t|le16|", 2 },
	{ "|int|s32|int32_t|pid_t|clockid_t|timer_t|mqd_t|key_t|key_serial_t|rwf_t|", 4,
	  VALUE_SIGNED },
	{ "|unsigned|unsigned int|uint|u32|uint32_t|uid_t|gid_t|qid_t|dev_t|le32|", 4 },
	{ "|long|long int|long long|long long int|s64|int64_t|off_t|loff_t|ssize_t|", 8,
	  VALUE_SIGNED },
	{ "|unsigned long|unsigned long int|unsigned long long|ulong|uintptr_t|u64|uint64_t|size_t|le64|cpumask_t|",
	  8 },
	{ "|be16|", 2, VALUE_BIG_ENDIAN },
	{ "|be32|", 4, VALUE_BIG_ENDIAN },
	{ "|be64|", 8, VALUE_BIG_ENDIAN },
};

struct declaration {
	char text[DECLARATION_SIZE];
	char *type; /* of an array's element */
	char name[DECLARATION_SIZE];
	enum field_place place;
	bool is_array;
	u32 count; /* 0 if unknown */
	u32 offset;
	u32 size;
	bool is_signed;
};

static const char *after(const char *text, const char *prefix)
{
	return after_prefix(text, prefix) ?: text;
}

static struct known_type look_up(const char *type)
{
	char key[DECLARATION_SIZE + 2];

	snprintf(key, sizeof(key), "|%s|", after(after(type, "const "), "__"));
	for (size_t i = 0; i < ARRAY_SIZE(known_types); i++) {
		if (strstr(known_types[i].names, key))
			return known_types[i];
	}
	return (struct known_type){ .size = strchr(type, '*') ? 8 : 0 };
}

struct integer_type integer_type_named(const char *name)
{
	struct known_type known = look_up(name);

	return (struct integer_type){ known.size, known.flags & VALUE_SIGNED };
}

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
}

static bool split(struct declaration *field)
{
	char *text = field->text, *bracket = strchr(text, '['), *end = strrchr(text, ']');

	field->is_array = bracket && end > bracket;
	if (field->is_array) {
		char *digits_end;
		unsigned long count = strtoul(bracket + 1, &digits_end, 0);

		field->count = digits_end == end ? count : 0;
		memset(bracket, ' ', end + 1 - bracket);
	}
	trim_end(text);

	char *name = text + strlen(text);

	while (name > text && (isalnum((u8)name[-1]) || name[-1] == '_'))
		name--;
	snprintf(field->name, sizeof(field->name), "%s", name);
	*name = '\0';
	trim_end(text);
	field->type = (char *)after(after(text, "__data_loc "), "__rel_loc ");
	field->place = field->type == text ? PLACE_FIXED
		       : text[2] == 'd'	   ? PLACE_DATA_LOC
					   : PLACE_REL_LOC;
	return *field->name;
}

static bool read_number(const char *line, const char *key, u32 *number)
{
	const char *found = strstr(line, key);
	unsigned long value = found ? strtoul(found + strlen(key), NULL, 10) : 0;

	*number = value;
	return found && value <= POINT_DATA_LIMIT;
}

static bool parse_line(const char *line, struct declaration *field)
{
	size_t length = strcspn(line, ";");
	u32 is_signed;

	snprintf(field->text, sizeof(field->text), "%.*s", (int)length, line);
	line += length;
	read_number(line, "signed:", &is_signed);
	field->is_signed = is_signed;
	return read_number(line, "offset:", &field->offset) &&
	       read_number(line, "size:", &field->size) && split(field);
}

static const struct value_type *scalar_of(struct point *point, const struct declaration *field,
					  u32 size)
{
	struct known_type known = look_up(field->type);
	struct value_type type = { VALUE_INTEGER, size, field->is_signed ? VALUE_SIGNED : 0,
				   field->type };

	if (strchr(field->type, '*')) {
		type.kind = VALUE_POINTER;
		type.flags = strcmp(after(field->type, "const "), "char *") ? 0 : VALUE_SYMBOL;
	} else if (!strcmp(field->type, "bool")) {
		type.kind = VALUE_BOOL;
	} else if (known.size && known.size <= size && strcmp(field->type, "char") != 0) {
		type.size = known.size;
		type.flags = known.flags;
	}
	return point_add_type(point, &type);
}

static u32 element_size_of(const struct declaration *field)
{
	bool is_counted = field->place == PLACE_FIXED && field->size && field->count &&
			  field->size % field->count == 0;

	return is_counted ? field->size / field->count : look_up(field->type).size;
}

static const struct value_type *type_of(struct point *point, const struct declaration *field)
{
	bool is_dynamic = field->place != PLACE_FIXED;
	const struct value_type *scalar =
		field->is_array || is_dynamic ? NULL : scalar_of(point, field, field->size);

	if (scalar)
		return scalar;

	u32 size = is_dynamic ? 0 : field->size;
	char name[DECLARATION_SIZE + 16];
	struct value_type type = { VALUE_CHARS, size, .name = name };

	/* What a program passes to write() is no string. */
	if (strcmp(after(field->type, "const "), "char") != 0 ||
	    !strcmp(field->name, "__buf_val")) {
		type.kind = VALUE_ARRAY;
		type.element = scalar_of(point, field, element_size_of(field))
				       ?: point_add_scalar(point, VALUE_INTEGER, 1, 0);
		type.count = size / type.element->size;
	}
	if (size)
		snprintf(name, sizeof(name), "%s[%u]", field->type, type.count ?: size);
	else
		snprintf(name, sizeof(name), "%s[]", field->type);
	return point_add_type(point, &type);
}

static bool add_field(struct point *point, const char *line)
{
	struct declaration field = { 0 };

	if (!parse_line(line, &field) || field.offset + field.size > POINT_FIXED_LIMIT)
		return false;
	point->fixed_size = MAX(point->fixed_size, field.offset + field.size);
	if (field.offset < TRACEPOINT_HEADER_SIZE &&
	    !strncmp(field.name, "common_", strlen("common_")))
		return true;

	const struct value_type *type = type_of(point, &field);

	if (type)
		point_place_field(
			point, (struct point_field){ field.name, type, field.place, field.offset });
	return type;
}

struct point *tracepoint_new(const char *system, const char *format, size_t size)
{
	char *text = format_string("%.*s", (int)size, format), *rest;
	char *line = strtok_r(text, "\n", &rest);
	struct point *point = NULL;

	if (line && after(line, "name: ") != line) {
		point = point_new(POINT_TRACEPOINT, system, after(line, "name: "));
		point->format = point_keep(point, format, size);
	}
	while (point && (line = strtok_r(NULL, "\n", &rest))) {
		line += strspn(line, " \t");
		if (after(line, "field:") != line && !add_field(point, after(line, "field:"))) {
			point_free(point);
			point = NULL;
		}
	}
	free(text);
	return point;
}

const struct field_layout *tracepoint_layout(struct point *point, size_t *count)
{
	SCOPED_MEMORY char *text = copy_string(point->format);
	struct field_layout *all = NULL;

	*count = 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *declared = after_prefix(line + strspn(line, " \t"), "field:");
		struct declaration field = { 0 };

		if (!declared || !parse_line(declared, &field))
			continue;

		u32 element_size = element_size_of(&field);

		ARENA_APPEND(
			&point->arena, all, *count,
			(struct field_layout){
				point_keep_text(point, field.name),
				{ element_size <= sizeof(u64) ? element_size : 0, field.is_signed },
				field.place,
				field.offset,
				field.size,
				field.is_array || field.place != PLACE_FIXED || !field.size ||
					field.size > sizeof(u64) });
	}
	return all;
}

u32 tracepoint_id(const struct point *point)
{
	const char *line = strstr(point->format, "\nID: ");

	return line ? strtoul(line + strlen("\nID: "), NULL, 10) : 0;
}

bool tracepoint_prints_symbols(const struct point *point)
{
	for (const char *next = point->format; (next = strstr(next, "%p")); next++) {
		if (next[2] && strchr("sSfFB", next[2]))
			return true;
	}
	return false;
}
