#include "symbol/values/rust_layout.h"

#include <string.h>
#include <sys/param.h>

#define TYPE_BUDGET 10000
#define LARGEST_PAIR 32
#define MIXED_VARIANTS_SINCE 78 /* their integers and pointers need only be of one size */

struct search {
	struct rust_rules rules;
	int budget;
};

/* The fields of a struct or a variant that take room. */
struct fields {
	const struct data_member *first[2]; /* by offset */
	size_t count;
};

static struct rust_layout layout_of(struct search *search, struct data_type *type, int depth);

static struct rust_layout of_form(enum rust_form form)
{
	return (struct rust_layout){ form };
}

static struct rust_scalar scalar_of(struct data_type *type)
{
	struct rust_scalar scalar = { 0, type->size, type->kind == DATA_FLOAT, type->is_signed,
				      type->kind == DATA_POINTER };

	scalar.is_flag = type->size == 1 && (type->kind == DATA_BOOL || type->kind == DATA_ENUM);
	for (size_t i = 0; i < type->enumerator_count; i++)
		scalar.is_flag &= type->enumerators[i].value <= 1;
	return scalar;
}

static struct fields fields_of(struct data_type *type)
{
	struct fields fields = { 0 };

	for (size_t i = 0; i < data_type_fill(type)->member_count; i++) {
		const struct data_member *member = &type->members[i];

		if (data_type_fill(member->type)->size && fields.count++ < 2)
			fields.first[fields.count - 1] = member;
	}
	if (fields.count == 2 && fields.first[0]->bit_offset > fields.first[1]->bit_offset)
		fields = (struct fields){ { fields.first[1], fields.first[0] }, 2 };
	return fields;
}

/* #[repr(packed)] and #[repr(align)] make a type plain memory. Those of 128 bits vary. */
static bool has_alignment(struct data_type *type, uint64_t natural)
{
	return natural > 8 || entry_number(&type->entry, DW_AT_alignment, natural) == natural;
}

static struct rust_layout pair_of(struct data_type *type, struct rust_scalar a,
				  struct rust_scalar b)
{
	uint64_t alignment = MAX(a.size, b.size);

	if (alignment <= 8 && (a.offset || b.offset != roundup(a.size, b.size) ||
			       type->size != roundup(b.offset + b.size, alignment) ||
			       !has_alignment(type, alignment)))
		return of_form(RUST_MEMORY);
	return (struct rust_layout){ RUST_PAIR, { a, b } };
}

static struct rust_layout layout_of_field(struct search *search, const struct data_member *field,
					  int depth)
{
	struct rust_layout layout = layout_of(search, field->type, depth + 1);

	layout.scalars[0].offset += field->bit_offset / 8;
	layout.scalars[1].offset += field->bit_offset / 8;
	return layout;
}

static struct rust_layout layout_of_fields(struct search *search, struct data_type *type,
					   struct fields fields, int depth)
{
	if (!fields.count || fields.count > 2)
		return of_form(RUST_MEMORY);

	struct rust_layout first = layout_of_field(search, fields.first[0], depth);

	if (fields.count == 1) {
		bool fills = fields.first[0]->type->size == type->size &&
			     has_alignment(type, MAX(first.scalars[0].size, first.scalars[1].size));

		return fills || first.form == RUST_UNKNOWN ? first : of_form(RUST_MEMORY);
	}

	struct rust_layout second = layout_of_field(search, fields.first[1], depth);

	if (first.form == RUST_SCALAR && second.form == RUST_SCALAR)
		return pair_of(type, first.scalars[0], second.scalars[0]);
	return of_form(first.form <= RUST_SCALAR && second.form <= RUST_SCALAR ? RUST_UNKNOWN
									       : RUST_MEMORY);
}

/* One variant has all the data, and values that it cannot take stand for the others. */
static struct rust_layout layout_with_niche(struct search *search, struct data_type *type,
					    int depth)
{
	struct fields fields = { 0 };

	for (size_t i = 0; i < type->variant_count; i++) {
		struct fields own = fields_of(type->variants[i].member.type);

		if (own.count && fields.count)
			return of_form(type->discriminant.type ? RUST_MEMORY : RUST_UNKNOWN);
		if (own.count)
			fields = own;
	}

	struct rust_layout layout = layout_of_fields(search, type, fields, depth);

	for (size_t i = 0; i < 2 && type->discriminant.type; i++) {
		struct rust_scalar *scalar = &layout.scalars[i];

		scalar->is_flag &= scalar->offset != type->discriminant.bit_offset / 8;
	}
	return layout;
}

static bool are_alike(const struct search *search, struct rust_scalar a, struct rust_scalar b)
{
	return a.offset == b.offset && a.size == b.size && a.is_float == b.is_float &&
	       (search->rules.release >= MIXED_VARIANTS_SINCE ||
		(a.is_signed == b.is_signed && a.is_pointer == b.is_pointer));
}

/* It is a pair if the variants have at most one scalar each, and those are alike. */
static struct rust_layout layout_with_tag(struct search *search, struct data_type *type, int depth)
{
	struct rust_scalar tag = scalar_of(type->discriminant.type), payload = { 0 };

	if (!tag.size || tag.size > type->size)
		return of_form(RUST_UNKNOWN);
	tag.is_flag = tag.size == 1;
	for (size_t i = 0; i < type->variant_count; i++) {
		struct fields fields = fields_of(type->variants[i].member.type);

		tag.is_flag &= type->variants[i].number <= 1;
		if (!fields.count)
			continue;

		struct rust_layout own = layout_of_field(search, fields.first[0], depth);

		if (fields.count == 1 && own.form == RUST_UNKNOWN)
			return own;
		if (fields.count > 1 || own.form != RUST_SCALAR ||
		    (payload.size && !are_alike(search, payload, own.scalars[0])))
			return of_form(RUST_MEMORY);
		payload = own.scalars[0];
		payload.is_flag = false;
	}
	if (tag.size == type->size)
		return (struct rust_layout){ RUST_SCALAR, { tag } };
	return payload.size ? pair_of(type, tag, payload) : of_form(RUST_MEMORY);
}

static struct rust_layout layout_of(struct search *search, struct data_type *type, int depth)
{
	const char *tag = type->tag ?: "";
	bool has_tag = data_type_fill(type)->discriminant.type;

	if (depth > NESTING_LIMIT || --search->budget < 0 || type->kind == DATA_OPAQUE ||
	    (type->kind == DATA_FLOAT && type->size != 4 && type->size != 8))
		return of_form(RUST_UNKNOWN);
	if (!type->size)
		return of_form(RUST_EMPTY);
	if (type->kind == DATA_ARRAY || type->size > LARGEST_PAIR)
		return of_form(RUST_MEMORY);
	if (!data_type_has_members(type))
		return (struct rust_layout){ RUST_SCALAR, { scalar_of(type) } };
	if (type->kind == DATA_UNION && strncmp(tag, "MaybeUninit<", strlen("MaybeUninit<")) != 0)
		return of_form(RUST_UNKNOWN);
	for (size_t i = 0; i < type->variant_count; i++)
		has_tag &= type->variants[i].numbered;
	if (type->variant_count)
		return has_tag ? layout_with_tag(search, type, depth)
			       : layout_with_niche(search, type, depth);

	struct rust_layout layout = layout_of_fields(search, type, fields_of(type), depth);

	/* The standard library's wrappers are generic, as are tuples and closures in their way. */
	if (layout.form == RUST_SCALAR && search->rules.has_c_newtypes && !strpbrk(tag, "<({"))
		return of_form(RUST_MEMORY);
	return layout;
}

struct rust_layout rust_layout_of(struct data_type *type, struct rust_rules rules)
{
	return layout_of(&(struct search){ rules, TYPE_BUDGET }, type, 0);
}
