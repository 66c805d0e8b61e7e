#include "symbol/types/data_type.h"

#include <string.h>

/* More than any object, and small enough to count in bits. */
#define SIZE_LIMIT (1ULL << 48)

struct data_type *data_type_new(struct inspection *inspection, enum data_kind kind, uint64_t size)
{
	struct data_type *type = arena_allocate(&inspection->arena, 1, sizeof(*type));

	type->kind = kind;
	type->size = size < SIZE_LIMIT ? size : 0;
	type->inspection = inspection;
	return type;
}

struct data_type *data_type_char(struct inspection *inspection)
{
	struct data_type *type = data_type_new(inspection, DATA_INTEGER, 1);

	type->name = "char";
	type->is_char = true;
	return type;
}

struct data_type *data_type_pointer(struct inspection *inspection, struct data_type *target)
{
	struct data_type *type = data_type_new(inspection, DATA_POINTER, inspection->word_size);

	type->target = target;
	return type;
}

struct data_type *data_type_array(struct inspection *inspection, struct data_type *element,
				  uint64_t count)
{
	if (!element->size)
		data_type_fill(element);
	if (!element->size || count >= SIZE_LIMIT / element->size)
		count = 0;

	struct data_type *type = data_type_new(inspection, DATA_ARRAY, count * element->size);

	type->target = element;
	type->count = count;
	return type;
}

void data_type_alias(struct data_type *type, const char *name)
{
	if (!name)
		return;
	type->name = name;
	if (!strcmp(name, "__be16") || !strcmp(name, "__be32") || !strcmp(name, "__be64"))
		type->is_big_endian = type->kind == DATA_INTEGER;
}

struct data_type *data_type_fill(struct data_type *type)
{
	void (*fill)(struct data_type *) = type->fill;

	type->fill = NULL;
	if (fill)
		fill(type);
	return type;
}

const char *data_type_declare(const struct data_type *type, const char *name)
{
	struct arena *arena = &type->inspection->arena;
	const char *qualifier = type->is_const ? "const " : "";

	if (type->name || !type->target)
		return arena_format(arena, "%s%s%s%s", qualifier, type->name ? type->name : "void",
				    *name ? " " : "", name);
	if (type->kind == DATA_POINTER || type->kind == DATA_REFERENCE) {
		name = arena_format(arena, "%c%s%s", type->kind == DATA_POINTER ? '*' : '&',
				    *name ? qualifier : "", name);
		return data_type_declare(type->target, name);
	}
	if (*name == '*' || *name == '&')
		name = arena_format(arena, "(%s)", name);
	if (type->kind == DATA_FUNCTION)
		name = arena_format(arena, "%s()", name);
	else if (type->count)
		name = arena_format(arena, "%s[%lu]", name, type->count);
	else
		name = arena_format(arena, "%s[]", name);
	return data_type_declare(type->target, name);
}
