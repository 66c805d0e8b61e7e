#include "symbol/values/arm64_convention.h"

#include <sys/param.h>

#define MEMBER_BUDGET 10000
#define UNIFORM_MEMBER_LIMIT 4

/* What a type is made of. */
struct makeup {
	const struct data_type *element; /* the first float or short vector */
	uint64_t alignment;
	bool is_mixed; /* not all of it is like `element` */
	bool by_reference;
	bool unknown;
	int budget;
};

static void examine_scalar(struct makeup *makeup, const struct data_type *type)
{
	bool fits_vector =
		type->is_vector ? type->size == 8 || type->size == 16 : type->kind == DATA_FLOAT;

	makeup->alignment = MAX(makeup->alignment, type->size);
	makeup->unknown |= !type->size;
	makeup->element = makeup->element ?: type;
	makeup->is_mixed |= !fits_vector || type->size != makeup->element->size ||
			    type->is_vector != makeup->element->is_vector;
}

static void examine(struct makeup *makeup, struct data_type *type, int depth)
{
	if (depth > NESTING_LIMIT || --makeup->budget < 0) {
		makeup->unknown = true;
	} else if (type->kind == DATA_ARRAY && !type->is_vector) {
		makeup->is_mixed |= !type->count;
		examine(makeup, type->target, depth + 1);
	} else if (data_type_has_members(type)) {
		data_type_fill(type);
		makeup->unknown |= type->incomplete;
		makeup->by_reference |= type->by_reference;
		for (size_t i = 0; i < type->member_count; i++) {
			makeup->by_reference |= type->members[i].virtual_slot != 0;
			examine(makeup, type->members[i].type, depth + 1);
		}
	} else {
		examine_scalar(makeup, type);
	}
}

static struct makeup makeup_of(struct data_type *type)
{
	struct makeup makeup = { .budget = MEMBER_BUDGET };

	examine(&makeup, type, 0);
	makeup.unknown &= !makeup.by_reference;
	makeup.is_mixed |= !makeup.element || makeup.by_reference ||
			   type->size > UNIFORM_MEMBER_LIMIT * makeup.element->size;
	makeup.by_reference |= makeup.is_mixed && type->size > 16;
	return makeup;
}

static struct location on_stack(struct argument_places *places, uint64_t size, uint64_t alignment)
{
	struct arena *arena = &places->inspection->arena;
	uint64_t offset = roundup(places->stack_bytes, alignment > 8 ? 16 : 8);

	places->stack_bytes = offset + size;
	return location_in_memory(
		arena, term_apply(arena, TERM_ADD, term_register(arena, MACHINE_RSP, 0), offset));
}

/* Once an argument has not fitted, no later one uses a register of its kind. */
static struct location in_words(struct argument_places *places, uint64_t size, uint64_t alignment)
{
	struct arena *arena = &places->inspection->arena;
	unsigned int first = roundup(places->integers, alignment > 8 ? 2 : 1);
	unsigned int end = first + howmany(size, 8);

	places->integers = MIN(end, ARM64_ARGUMENT_REGISTERS);
	if (end > ARM64_ARGUMENT_REGISTERS)
		return on_stack(places, size, alignment);
	return location_of_halves(arena, size ? term_register(arena, MACHINE_X0 + first, 0) : NULL,
				  size > 8 ? term_register(arena, MACHINE_X0 + first + 1, 0)
					   : NULL);
}

/* Each element has a register to itself. */
static struct location in_vectors(struct argument_places *places, uint64_t size, uint64_t each)
{
	struct arena *arena = &places->inspection->arena;
	unsigned int first = places->vectors, end = first + size / each;
	struct location whole = { 0 };

	places->vectors = MIN(end, ARM64_ARGUMENT_REGISTERS);
	if (end > ARM64_ARGUMENT_REGISTERS)
		return on_stack(places, size, each);
	for (unsigned int i = first; i < end; i++)
		location_add(arena, &whole, 8 * each * (i - first),
			     location_of_halves(arena, term_register(arena, MACHINE_V0 + i, 0),
						term_register(arena, MACHINE_V0 + i, 1)),
			     0, 8 * each);
	return whole;
}

struct location arm64_next_word(struct argument_places *places)
{
	return in_words(places, 8, 8);
}

struct location arm64_next_argument(struct argument_places *places, struct data_type *type)
{
	struct makeup makeup = makeup_of(type);

	places->lost |= makeup.unknown;
	if (places->lost)
		return (struct location){ 0 };
	if (makeup.by_reference)
		return location_follow(&places->inspection->arena, arm64_next_word(places), 8);
	return makeup.is_mixed ? in_words(places, type->size, makeup.alignment)
			       : in_vectors(places, type->size, makeup.element->size);
}

/* A large result goes where x8 pointed at the call, which the function need not remember. */
struct location arm64_result(struct inspection *inspection, struct data_type *type)
{
	if (makeup_of(type).by_reference)
		return (struct location){ 0 };
	return arm64_next_argument(&(struct argument_places){ inspection }, type);
}
