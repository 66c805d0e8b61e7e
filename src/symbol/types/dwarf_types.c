#include <string.h>

#include "symbol/types/data_type.h"

#define DIMENSION_LIMIT 16

struct found_type {
	struct found_type *next;
	const char *name;
	bool structs_only;
	Dwarf_Die entry; /* its addr is NULL if there is none */
};

static struct data_type *read_type(struct inspection *inspection, Dwarf_Die *entry, int depth);

static struct data_type *target_of(struct inspection *inspection, Dwarf_Die *entry, int depth)
{
	Dwarf_Die target;

	if (entry_reference(entry, DW_AT_type, &target))
		return read_type(inspection, &target, depth + 1);
	return data_type_new(inspection,
			     dwarf_hasattr_integrate(entry, DW_AT_type) ? DATA_OPAQUE : DATA_VOID,
			     0);
}

struct data_type *dwarf_type_of(struct inspection *inspection, Dwarf_Die *entry)
{
	return target_of(inspection, entry, 0);
}

static bool is_struct_tag(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool match_type(void *context, Dwarf_Die *entry, const char *path)
{
	struct found_type *found = context;
	int tag = dwarf_tag(entry);
	bool other =
		tag == DW_TAG_typedef || tag == DW_TAG_enumeration_type || tag == DW_TAG_base_type;

	if (!(is_struct_tag(tag) || (other && !found->structs_only)) ||
	    !name_matches(found->name, path, dwarf_diename(entry)) ||
	    dwarf_hasattr(entry, DW_AT_declaration))
		return true;
	found->entry = *entry;
	return false;
}

static Dwarf_Die *find_anywhere(struct inspection *inspection, const char *name, bool structs_only)
{
	struct found_type *found = inspection->found_types;

	while (found && (found->structs_only != structs_only || strcmp(found->name, name) != 0))
		found = found->next;
	if (!found) {
		found = arena_allocate(&inspection->arena, 1, sizeof(*found));
		*found = (struct found_type){ inspection->found_types, name, structs_only };
		inspection->found_types = found;
		walk_units(inspection->dwarf, match_type, found);
	}
	return found->entry.addr ? &found->entry : NULL;
}

struct data_type *dwarf_type_named(struct inspection *inspection, Dwarf_Die *unit, const char *name)
{
	struct found_type near = { .name = name };
	Dwarf_Die *entry = unit && !walk_unit(unit, match_type, &near)
				   ? &near.entry
				   : find_anywhere(inspection, name, false);

	return entry ? read_type(inspection, entry, 0) : NULL;
}

static bool note_path(void *context, Dwarf_Die *entry, const char *path)
{
	struct data_type *type = context;

	if (entry->addr != type->entry.addr)
		return true;
	type->tag = arena_format(&type->inspection->arena, "::%s%s", path, type->tag);
	return false;
}

/* Two namespaces may each have a class of one name, so the declaration's path must match. */
static Dwarf_Die *find_definition(const struct data_type *type)
{
	struct data_type qualified = *type;
	Dwarf_Die unit;

	if (!type->tag)
		return NULL;
	if (dwarf_diecu(&qualified.entry, &unit, NULL, NULL))
		walk_unit(&unit, note_path, &qualified);
	return find_anywhere(type->inspection, qualified.tag, true);
}

static void fill_members(struct data_type *type)
{
	Dwarf_Die entry = type->entry;
	Dwarf_Die *definition =
		dwarf_hasattr(&entry, DW_AT_declaration) ? find_definition(type) : &entry;

	if (definition)
		dwarf_read_members(type, definition);
	else
		type->incomplete = true;
}

static void fill_enumerators(struct data_type *type)
{
	Dwarf_Die child;

	FOR_EACH_CHILD (&child, &type->entry) {
		struct enumerator item = { dwarf_diename(&child),
					   entry_number(&child, DW_AT_const_value, 0) };

		if (dwarf_tag(&child) == DW_TAG_enumerator && item.name)
			ARENA_APPEND(&type->inspection->arena, type->enumerators,
				     type->enumerator_count, item);
	}
}

static struct data_type *tagged(struct inspection *inspection, Dwarf_Die *entry,
				enum data_kind kind, const char *keyword)
{
	struct data_type *type =
		data_type_new(inspection, kind, entry_number(entry, DW_AT_byte_size, 0));
	enum language language = entry_language(entry);

	type->name = type->tag = dwarf_diename(entry);
	if (!type->tag || language == LANGUAGE_C || language == LANGUAGE_OTHER)
		type->name = arena_format(&inspection->arena, "%s %s", keyword,
					  type->tag ? type->tag : "{...}");
	type->entry = *entry;
	type->fill = kind == DATA_ENUM ? fill_enumerators : fill_members;
	return type;
}

static struct data_type *enumeration(struct inspection *inspection, Dwarf_Die *entry, int depth)
{
	struct data_type *type = tagged(inspection, entry, DATA_ENUM, "enum");
	const struct data_type *underlying = target_of(inspection, entry, depth);

	if (underlying->kind != DATA_VOID) {
		type->is_signed = underlying->is_signed;
		type->size = type->size ? type->size : underlying->size;
		return type;
	}
	data_type_fill(type);
	for (size_t i = 0; i < type->enumerator_count; i++)
		type->is_signed |= (int64_t)type->enumerators[i].value < 0;
	return type;
}

static void split_complex(struct data_type *type)
{
	struct inspection *inspection = type->inspection;
	struct data_type *half = data_type_new(inspection, DATA_FLOAT, type->size / 2);

	half->name = "float";
	half->is_quad = type->is_quad;
	type->kind = DATA_STRUCT;
	ARENA_APPEND(&inspection->arena, type->members, type->member_count,
		     (struct data_member){ "real", half });
	ARENA_APPEND(&inspection->arena, type->members, type->member_count,
		     (struct data_member){ "imag", half, 8 * half->size });
}

static struct data_type *base_type(struct inspection *inspection, Dwarf_Die *entry)
{
	struct data_type *type =
		data_type_new(inspection, DATA_INTEGER, entry_number(entry, DW_AT_byte_size, 0));

	type->name = dwarf_diename(entry) ? dwarf_diename(entry) : "?";
	type->is_char =
		type->size == 1 && (!strcmp(type->name, "char") || !strcmp(type->name, "char8_t"));
	type->is_quad = inspection->is_arm64 || strstr(type->name, "128");
	type->is_big_endian = entry_number(entry, DW_AT_endianity, 0) == DW_END_big;
	switch (entry_number(entry, DW_AT_encoding, 0)) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		type->is_signed = true;
		break;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
	case DW_ATE_address:
		break;
	case DW_ATE_boolean:
		type->kind = DATA_BOOL;
		break;
	case DW_ATE_float:
		type->kind = DATA_FLOAT;
		break;
	case DW_ATE_complex_float:
		split_complex(type);
		break;
	default:
		type->kind = DATA_OPAQUE;
	}
	return type;
}

/* 0 if it is flexible, or known only at run time. */
static uint64_t element_count(Dwarf_Die *range)
{
	if (dwarf_hasattr(range, DW_AT_count))
		return entry_number(range, DW_AT_count, 0);
	return entry_number(range, DW_AT_upper_bound, -1) + 1;
}

static struct data_type *array(struct inspection *inspection, Dwarf_Die *entry, int depth)
{
	struct data_type *type = target_of(inspection, entry, depth);
	uint64_t counts[DIMENSION_LIMIT] = { 0 };
	size_t dimensions = 0;
	Dwarf_Die child;

	FOR_EACH_CHILD (&child, entry) {
		if (dwarf_tag(&child) == DW_TAG_subrange_type && dimensions < DIMENSION_LIMIT)
			counts[dimensions++] = element_count(&child);
	}
	for (size_t i = dimensions ? dimensions : 1; i > 0; i--)
		type = data_type_array(inspection, type, counts[i - 1]);
	type->is_vector = entry_has_flag(entry, DW_AT_GNU_vector);
	return type;
}

static struct data_type *derived(struct inspection *inspection, Dwarf_Die *entry, int depth)
{
	struct data_type *type = target_of(inspection, entry, depth), *outer;

	switch (dwarf_tag(entry)) {
	case DW_TAG_typedef:
		data_type_alias(type, dwarf_diename(entry));
		return type;
	case DW_TAG_const_type:
		type->is_const = true;
		return type;
	case DW_TAG_pointer_type:
		outer = data_type_pointer(inspection, type);
		outer->name = dwarf_diename(entry);
		return outer;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		outer = data_type_pointer(inspection, type);
		outer->kind = DATA_REFERENCE;
		return outer;
	case DW_TAG_subroutine_type:
		outer = data_type_new(inspection, DATA_FUNCTION, 0);
		outer->target = type;
		return outer;
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return type;
	case DW_TAG_unspecified_type: /* nullptr_t */
		outer = data_type_pointer(inspection, type);
		outer->name = dwarf_diename(entry);
		return outer;
	default:
		outer = data_type_new(inspection, DATA_OPAQUE, 0);
		outer->name = dwarf_diename(entry) ? dwarf_diename(entry) : "?";
		return outer;
	}
}

static struct data_type *read_type(struct inspection *inspection, Dwarf_Die *entry, int depth)
{
	Dwarf_Die shared;

	if (depth > NESTING_LIMIT)
		return data_type_new(inspection, DATA_OPAQUE, 0);
	if (dwarf_hasattr(entry, DW_AT_signature) &&
	    entry_reference(entry, DW_AT_signature, &shared))
		return read_type(inspection, &shared, depth + 1);
	switch (dwarf_tag(entry)) {
	case DW_TAG_base_type:
		return base_type(inspection, entry);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return tagged(inspection, entry, DATA_STRUCT, "struct");
	case DW_TAG_union_type:
		return tagged(inspection, entry, DATA_UNION, "union");
	case DW_TAG_enumeration_type:
		return enumeration(inspection, entry, depth);
	case DW_TAG_array_type:
		return array(inspection, entry, depth);
	default:
		return derived(inspection, entry, depth);
	}
}
