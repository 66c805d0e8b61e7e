#include "symbol/values/calling_convention.h"

#include <sys/param.h>

#define MEMBER_BUDGET 10000
#define LARGEST_IN_REGISTERS 16 /* but for an array of floats, whose elements are all alike */

static void flatten(struct flat_type *flat, struct data_member part, int depth, int *budget)
{
	struct data_type *type = part.type;
	uint64_t start = part.bit_offset;

	flat->by_reference |= part.virtual_slot != 0;
	if (depth > NESTING_LIMIT || --*budget < 0) {
		flat->is_unknown = true;
	} else if (type->kind == DATA_ARRAY && !type->is_vector) {
		flat->has_flexible_array |= !type->count;
		for (uint64_t i = 0;
		     i < type->count && i * type->target->size < LARGEST_IN_REGISTERS; i++)
			flatten(flat,
				(struct data_member){ NULL, type->target,
						      start + 8 * i * type->target->size },
				depth + 1, budget);
	} else if (data_type_has_members(type)) {
		flat->is_unknown |= data_type_fill(type)->incomplete || type->may_be_by_reference;
		flat->by_reference |= type->by_reference;
		for (size_t i = 0; i < type->member_count; i++) {
			part = type->members[i];
			part.bit_offset += start;
			flatten(flat, part, depth + 1, budget);
		}
	} else {
		flat->alignment = MAX(flat->alignment, type->size);
		flat->is_unknown |= !type->size;
		ARENA_APPEND(&type->inspection->arena, flat->scalars, flat->count, part);
	}
}

static struct flat_type flat_type_of(struct data_type *type)
{
	struct flat_type flat = { type };

	flatten(&flat, (struct data_member){ NULL, type }, 0, &(int){ MEMBER_BUDGET });
	flat.is_unknown &= !flat.by_reference;
	return flat;
}

bool is_passed_by_reference(struct data_type *type)
{
	return flat_type_of(type).by_reference;
}

struct location argument_on_stack(struct argument_places *places, uint64_t size, uint64_t alignment)
{
	const struct arch *arch = places->inspection->arch;
	struct arena *arena = &places->inspection->arena;
	uint64_t offset = roundup(places->stack_bytes, MAX(alignment, arch->word_size));

	places->stack_bytes = offset + size;
	return location_in_memory(arena, term_apply(arena, ARITH_ADD,
						    term_register(arena, STACK_POINTER, 0),
						    return_address_size(arch) + offset));
}

struct location argument_next_word(struct argument_places *places)
{
	struct inspection *inspection = places->inspection;

	return argument_places_next(places,
				    data_type_new(inspection, DATA_INTEGER, inspection->word_size));
}

bool argument_places_skip_registers(const struct argument_places *places)
{
	return places->stack_bytes &&
	       places->integers < places->inspection->arch->argument_register_count;
}

struct location argument_word(struct inspection *inspection, unsigned int index)
{
	struct argument_places places = { inspection };

	while (index--)
		argument_next_word(&places);
	return argument_next_word(&places);
}

struct argument_places argument_places_begin(struct inspection *inspection,
					     struct data_type *result)
{
	struct argument_places places = { inspection };
	struct flat_type flat = flat_type_of(result);

	if (result->kind != DATA_VOID)
		inspection->arch->place_result(&places, &flat);
	return places;
}

struct location argument_places_next(struct argument_places *places, struct data_type *type)
{
	struct inspection *inspection = places->inspection;
	struct flat_type flat = flat_type_of(type);

	places->lost |= flat.is_unknown;
	if (places->lost)
		return (struct location){ 0 };
	if (flat.by_reference)
		return location_follow(&inspection->arena, argument_next_word(places),
				       inspection->word_size);
	return inspection->arch->place_argument(places, &flat);
}

struct location result_location(struct inspection *inspection, struct data_type *type)
{
	struct flat_type flat = flat_type_of(type);

	return flat.is_unknown ? (struct location){ 0 }
			       : inspection->arch->place_result(
					 &(struct argument_places){ inspection }, &flat);
}
