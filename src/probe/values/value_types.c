#include "probe/values/value_types.h"

#include <stdlib.h>

#include "base/memory.h"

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
		if (value_has_members(a) && !same_member(&a->members[i], &b->members[i]))
			return false;
		if (a->kind == VALUE_ENUM && (a->names[i].value != b->names[i].value ||
					      strcmp(a->names[i].name, b->names[i].name) != 0))
			return false;
	}
	return !value_has_elements(a) || same_value_type(a->element, b->element);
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
	if (value_has_elements(type))
		own.element = add_value_type(point, type->element);
	if (value_has_members(type)) {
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

void name_clashing_bases(const struct value_type *whole, struct value_member *members)
{
	for (u32 i = 0; i < whole->count; i++) {
		if (!*members[i].name && (members[i].type->kind != VALUE_STRUCT ||
					  shares_a_name(whole, members[i].type)))
			members[i].name = members[i].type->name;
	}
}
