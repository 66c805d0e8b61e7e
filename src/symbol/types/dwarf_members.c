#include <string.h>

#include "symbol/types/data_type.h"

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

static void add_variants(struct data_type *type, Dwarf_Die *part)
{
	Dwarf_Die child, member;

	type->incomplete = true;
	if (entry_reference(part, DW_AT_discr, &member) &&
	    !read_variant_member(type, &member, &type->discriminant))
		return;
	FOR_EACH_CHILD (&child, part) {
		struct variant variant = { .numbered = dwarf_hasattr(&child, DW_AT_discr_value),
					   .number = entry_number(&child, DW_AT_discr_value, 0) };

		if (dwarf_tag(&child) == DW_TAG_variant && dwarf_child(&child, &member) == 0 &&
		    read_variant_member(type, &member, &variant.member) && variant.member.name)
			ARENA_APPEND(&type->inspection->arena, type->variants, type->variant_count,
				     variant);
	}
}

static bool takes_own_class(const struct data_type *type, Dwarf_Die *method)
{
	Dwarf_Die child;

	FOR_EACH_CHILD (&child, method) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    entry_has_flag(&child, DW_AT_artificial))
			continue;

		const struct data_type *first = dwarf_type_of(type->inspection, &child);

		return first->kind == DATA_REFERENCE && first->target->tag &&
		       !strcmp(first->target->tag, type->tag);
	}
	return false;
}

/* A virtual method, or a destructor or copying constructor that the programmer has written. */
static bool forbids_copying_bytes(const struct data_type *type, Dwarf_Die *method)
{
	const char *name = dwarf_diename(method);

	if (entry_number(method, DW_AT_virtuality, 0))
		return true;
	if (!name || !type->tag || entry_has_flag(method, DW_AT_artificial) ||
	    entry_has_flag(method, DW_AT_deleted) ||
	    entry_number(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return false;

	size_t length = strcspn(type->tag, "<");

	return name[0] == '~' || (!strncmp(name, type->tag, length) && !name[length] &&
				  takes_own_class(type, method));
}

void dwarf_read_members(struct data_type *type, Dwarf_Die *entry)
{
	uint64_t convention = entry_number(entry, DW_AT_calling_convention, 0);
	Dwarf_Die child;

	type->size = (uint32_t)entry_number(entry, DW_AT_byte_size, 0);
	type->by_reference = convention == DW_CC_pass_by_reference;
	FOR_EACH_CHILD (&child, entry) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inheritance ||
		    (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
			add_member(type, &child);
		else if (tag == DW_TAG_subprogram && !convention)
			type->by_reference |= forbids_copying_bytes(type, &child);
		else if (tag == DW_TAG_variant_part)
			add_variants(type, &child);
	}
}
