#include <string.h>

#include "base/text.h"
#include "symbol/types/data_type.h"

#define DIMENSION_LIMIT 16

/* A search that has been made: for an entry by its name, or for a path by its entry. */
struct found_type {
	struct found_type *next;
	const char *name;
	bool structs_only;
	Dwarf_Die entry; /* its addr is NULL if there is none */
	bool is_path;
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

struct data_type *dwarf_type_at(struct inspection *inspection, Dwarf_Die *entry)
{
	return read_type(inspection, entry, 0);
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

	while (found && (found->is_path || found->structs_only != structs_only ||
			 strcmp(found->name, name) != 0))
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

const char *dwarf_type_path(const struct data_type *type)
{
	struct inspection *inspection = type->inspection;
	struct found_type *found = inspection->found_types;
	struct data_type qualified = *type;
	Dwarf_Die unit;

	while (found && (!found->is_path || found->entry.addr != type->entry.addr))
		found = found->next;
	if (found)
		return found->name;
	if (dwarf_diecu(&qualified.entry, &unit, NULL, NULL))
		walk_unit(&unit, note_path, &qualified);
	found = arena_allocate(&inspection->arena, 1, sizeof(*found));
	*found = (struct found_type){ inspection->found_types, qualified.tag, .entry = type->entry,
				      .is_path = true };
	inspection->found_types = found;
	return found->name;
}

/* Two namespaces may each have a class of one name, so the declaration's path must match. */
static Dwarf_Die *find_definition(const struct data_type *type)
{
	return type->tag ? find_anywhere(type->inspection, dwarf_type_path(type), true) : NULL;
}

static bool read_member_offset(Dwarf_Die *entry, struct data_member *member)
{
	Dwarf_Attribute attribute;
	uint64_t offset = 0;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_attr(entry, DW_AT_data_member_location, &attribute) &&
	    !attribute_constant(&attribute, &offset)) {
		if (dwarf_getlocation(&attribute, &ops, &count) != 0)
			return false;
		/* The Itanium ABI's: dup, deref, N, minus, deref, plus. */
		if (count == 6 && ops[3].atom == DW_OP_minus)
			member->virtual_slot =
				ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31
					? (uint64_t)ops[2].atom - DW_OP_lit0
					: ops[2].number;
		else if (count == 1 && ops[0].atom == DW_OP_plus_uconst)
			offset = ops[0].number;
		else
			return false;
	}
	member->bit_size = entry_number(entry, DW_AT_bit_size, 0);
	member->bit_offset = 8 * offset + entry_number(entry, DW_AT_data_bit_offset, 0);
	/* The older form counts from the highest bit of the storage unit. */
	if (dwarf_hasattr(entry, DW_AT_bit_offset))
		member->bit_offset += 8 * entry_number(entry, DW_AT_byte_size, member->type->size) -
				      entry_number(entry, DW_AT_bit_offset, 0) - member->bit_size;
	return member->bit_size <= 64 && member->bit_offset < 1ULL << 51;
}

static void add_member(struct data_type *type, Dwarf_Die *entry)
{
	struct data_member member = {
		.type = dwarf_type_of(type->inspection, entry),
		.is_base = dwarf_tag(entry) == DW_TAG_inheritance,
	};

	if (!member.is_base)
		member.name = dwarf_diename(entry);
	if (read_member_offset(entry, &member))
		ARENA_APPEND(&type->inspection->arena, type->members, type->member_count, member);
	else
		type->incomplete = true;
}

static bool read_variant_member(struct data_type *type, Dwarf_Die *entry,
				struct data_member *member)
{
	*member = (struct data_member){ dwarf_diename(entry),
					dwarf_type_of(type->inspection, entry) };
	return read_member_offset(entry, member);
}

/* Of a tag of 128 bits, which is a block, the lower half. */
static uint64_t variant_number(Dwarf_Die *variant)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	uint64_t number;

	if (dwarf_formblock(dwarf_attr(variant, DW_AT_discr_value, &attribute), &block) != 0 ||
	    block.length < sizeof(number))
		return entry_number(variant, DW_AT_discr_value, 0);
	memcpy(&number, block.data, sizeof(number));
	return number;
}

static void add_variants(struct data_type *type, Dwarf_Die *part)
{
	Dwarf_Die child, member;

	type->incomplete = true;
	if (entry_reference(part, DW_AT_discr, &member) &&
	    !read_variant_member(type, &member, &type->discriminant))
		return;
	FOR_EACH_CHILD (&child, part) {
		struct variant variant = { .numbered = dwarf_hasattr(&child, DW_AT_discr_value),
					   .number = variant_number(&child) };

		if (dwarf_tag(&child) == DW_TAG_variant && dwarf_child(&child, &member) == 0 &&
		    read_variant_member(type, &member, &variant.member) && variant.member.name)
			ARENA_APPEND(&type->inspection->arena, type->variants, type->variant_count,
				     variant);
	}
}

/* The number of a constructor's parameters if the first refers to its own class; else 0. */
static size_t copying_parameters(const struct data_type *type, Dwarf_Die *method)
{
	size_t length = strcspn(type->tag, "<"), count = 0;
	const char *name = dwarf_diename(method);
	Dwarf_Die child;

	if (strncmp(name, type->tag, length) != 0 || name[length])
		return 0;
	FOR_EACH_CHILD (&child, method) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    entry_has_flag(&child, DW_AT_artificial) || count++)
			continue;

		const struct data_type *first = dwarf_type_of(type->inspection, &child);

		if (first->kind != DATA_REFERENCE || !first->target->tag ||
		    strcmp(first->target->tag, type->tag) != 0)
			return 0;
	}
	return count;
}

/* Of the constructors that copy or move. */
struct copying {
	bool has_deleted;
	bool has_other;
};

/* gcc does not say how a class is passed. That follows from what the programmer has written. */
static void judge_method(struct data_type *type, Dwarf_Die *method, struct copying *copying)
{
	type->by_reference |= entry_number(method, DW_AT_virtuality, 0) != 0;
	if (!dwarf_diename(method) || !type->tag || entry_has_flag(method, DW_AT_artificial))
		return;

	size_t count = copying_parameters(type, method);
	bool is_deleted = entry_has_flag(method, DW_AT_deleted);

	copying->has_deleted |= count == 1 && is_deleted;
	copying->has_other |= count == 1 && !is_deleted;
	if (is_deleted || entry_number(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return;
	type->by_reference |= count == 1 || *dwarf_diename(method) == '~';
	/* It copies if its other parameters have defaults, which are not described. */
	type->may_be_by_reference |= count > 1;
}

static void read_members(struct data_type *type, Dwarf_Die *entry)
{
	uint64_t convention = entry_number(entry, DW_AT_calling_convention, 0);
	struct copying copying = { 0 };
	Dwarf_Die child;

	type->size = (uint32_t)entry_number(entry, DW_AT_byte_size, 0);
	type->by_reference = convention == DW_CC_pass_by_reference;
	FOR_EACH_CHILD (&child, entry) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inheritance ||
		    (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
			add_member(type, &child);
		else if (tag == DW_TAG_subprogram && !convention)
			judge_method(type, &child, &copying);
		else if (tag == DW_TAG_variant_part)
			add_variants(type, &child);
		else if (tag == DW_TAG_template_type_parameter && !type->parameter)
			type->parameter = dwarf_type_of(type->inspection, &child);
	}
	type->by_reference |= copying.has_deleted && !copying.has_other;
}

static void fill_members(struct data_type *type)
{
	Dwarf_Die entry = type->entry;
	Dwarf_Die *definition =
		dwarf_hasattr(&entry, DW_AT_declaration) ? find_definition(type) : &entry;

	if (definition)
		read_members(type, definition);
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
	type->is_quad = inspection->arch->long_double_is_quad || strstr(type->name, "128");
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
	if (type->size)
		return type;

	/* Go and Rust have no flexible arrays, so there it is just empty. */
	enum language language = entry_language(entry);

	if (language == LANGUAGE_GO || language == LANGUAGE_RUST) {
		type->name = data_type_declare(type, "");
		type->kind = DATA_STRUCT;
	}
	return type;
}

static struct data_type *derived(struct inspection *inspection, Dwarf_Die *entry, int depth)
{
	struct data_type *type = target_of(inspection, entry, depth), *outer;

	switch (dwarf_tag(entry)) {
	case DW_TAG_typedef:
		/* Go calls a generic function's type parameters .param0 and so on. */
		if (!starts_with(dwarf_diename(entry) ?: "", ".param"))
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
		/* Go's function values are pointers. */
		return dwarf_hasattr(entry, DW_AT_byte_size) ? data_type_pointer(inspection, outer)
							     : outer;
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
