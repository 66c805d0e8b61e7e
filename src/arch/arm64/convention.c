/* Arm's procedure call standard. */
#include <sys/param.h>

#include "arch/arm64/arm64.h"

#define UNIFORM_MEMBER_LIMIT 4

#define X(number) (POINT_X0 + (number))

const struct call_registers arm64_call_registers = {
	.arguments = (register_set)0x1ff << X(0) | (register_set)0xff << FIRST_VECTOR,
	.go_integers = { X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11),
			 X(12), X(13), X(14), X(15) },
	.go_integer_count = 16,
	.go_float_count = 16,
	.goroutine = X(28),
	.results = { X(0), X(1) },
	.result_address = X(8),
};

/* If it is made of a few floats or short vectors that are all alike, the size of one; else 0. */
static uint64_t uniform_size(const struct flat_type *type)
{
	const struct data_type *first = type->count ? type->scalars->type : NULL;

	if (!first || type->has_flexible_array ||
	    type->whole->size > UNIFORM_MEMBER_LIMIT * first->size)
		return 0;
	for (size_t i = 0; i < type->count; i++) {
		const struct data_type *each = type->scalars[i].type;

		if (each->size != first->size || each->is_vector != first->is_vector ||
		    (each->is_vector ? each->size != 8 && each->size != 16
				     : each->kind != DATA_FLOAT))
			return 0;
	}
	return first->size;
}

/* Once an argument has not fitted, no later one uses a register of its kind. */
static struct location in_words(struct argument_places *places, uint64_t size, uint64_t alignment)
{
	struct arena *arena = &places->inspection->arena;
	unsigned int first = roundup(places->integers, alignment > 8 ? 2 : 1);
	unsigned int end = first + howmany(size, 8);

	places->integers = MIN(end, ARM64_ARGUMENT_REGISTERS);
	if (end > ARM64_ARGUMENT_REGISTERS)
		return argument_on_stack(places, size, alignment > 8 ? 16 : 8);
	return location_of_halves(arena, size ? term_register(arena, POINT_X0 + first, 0) : NULL,
				  size > 8 ? term_register(arena, POINT_X0 + first + 1, 0) : NULL);
}

/* Each element has a register to itself. */
static struct location in_vectors(struct argument_places *places, uint64_t size, uint64_t each)
{
	struct arena *arena = &places->inspection->arena;
	unsigned int first = places->vectors, end = first + size / each;
	struct location whole = { 0 };

	places->vectors = MIN(end, ARM64_ARGUMENT_REGISTERS);
	if (end > ARM64_ARGUMENT_REGISTERS)
		return argument_on_stack(places, size, each);
	for (unsigned int i = first; i < end; i++)
		location_add(arena, &whole, 8 * each * (i - first),
			     location_of_halves(arena, term_register(arena, FIRST_VECTOR + i, 0),
						term_register(arena, FIRST_VECTOR + i, 1)),
			     0, 8 * each);
	return whole;
}

struct location arm64_place_argument(struct argument_places *places, const struct flat_type *type)
{
	uint64_t size = type->whole->size, each = uniform_size(type);

	if (each)
		return in_vectors(places, size, each);
	if (size > 16)
		return location_follow(&places->inspection->arena, argument_next_word(places), 8);
	return in_words(places, size, type->alignment);
}

/* A large result goes where x8 pointed at the call, which the function need not remember. */
struct location arm64_place_result(struct argument_places *places, const struct flat_type *type)
{
	struct arena *arena = &places->inspection->arena;

	if (type->by_reference || (type->whole->size > 16 && !uniform_size(type)))
		return location_in_memory(arena,
					  term_at_entry(arena, term_register(arena, X(8), 0)));
	return arm64_place_argument(&(struct argument_places){ places->inspection }, type);
}
