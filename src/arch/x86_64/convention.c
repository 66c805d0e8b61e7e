/* The System V ABI's calling convention. */
#include <sys/param.h>

#include "arch/x86_64/x86.h"
#include "base/memory.h"

#define VECTOR_ARGUMENTS 8

static const u8 argument_registers[X86_64_ARGUMENT_REGISTERS] = { POINT_RDI, POINT_RSI, POINT_RDX,
								  POINT_RCX, POINT_R8,	POINT_R9 };

const struct call_registers x86_64_call_registers = {
	.arguments = 1 << POINT_RDI | 1 << POINT_RSI | 1 << POINT_RDX | 1 << POINT_RCX |
		     1 << POINT_R8 | 1 << POINT_R9 | (register_set)0xff << FIRST_VECTOR,
	.go_integers = { POINT_RAX, POINT_RBX, POINT_RCX, POINT_RDI, POINT_RSI, POINT_R8, POINT_R9,
			 POINT_R10, POINT_R11 },
	.go_integer_count = 9,
	.go_float_count = 15,
	.goroutine = POINT_R14,
	.results = { POINT_RAX, POINT_RDX },
	.result_address = POINT_RDI,
};

/* Where two meet in one word, the later wins. */
enum word_class {
	CLASS_NONE,
	CLASS_VECTOR_UPPER,
	CLASS_VECTOR,
	CLASS_INTEGER,
};

struct passing {
	enum word_class words[2];
	unsigned int x87_count;
	bool in_memory;
};

static void claim(struct passing *passing, uint64_t bit, enum word_class class)
{
	if (bit < 128)
		passing->words[bit / 64] = MAX(passing->words[bit / 64], class);
}

static void classify_scalar(struct passing *passing, const struct data_member *scalar)
{
	const struct data_type *type = scalar->type;
	bool vector = type->kind == DATA_FLOAT || type->is_vector;
	uint64_t bit = scalar->bit_offset;

	passing->in_memory |= !scalar->bit_size && type->size && bit % (8 * type->size);
	if (type->kind == DATA_FLOAT && type->size > 8 && !type->is_quad) {
		passing->x87_count++;
		return;
	}
	claim(passing, bit, vector ? CLASS_VECTOR : CLASS_INTEGER);
	if (scalar->bit_size)
		claim(passing, bit + scalar->bit_size - 1, CLASS_INTEGER);
	else if (type->size > 8)
		claim(passing, bit + 64, vector ? CLASS_VECTOR_UPPER : CLASS_INTEGER);
}

static struct passing classify(const struct flat_type *type)
{
	struct passing passing = { 0 };

	for (size_t i = 0; i < type->count; i++)
		classify_scalar(&passing, &type->scalars[i]);
	passing.in_memory |= type->whole->size > 16 || (passing.x87_count && passing.words[0]);
	if (passing.words[1] == CLASS_VECTOR_UPPER && passing.words[0] != CLASS_VECTOR)
		passing.words[1] = CLASS_VECTOR;
	return passing;
}

static unsigned int words_of(const struct passing *passing, enum word_class class)
{
	return (passing->words[0] == class) + (passing->words[1] == class);
}

static struct location in_registers(struct argument_places *places, const struct passing *passing,
				    const u8 *integers)
{
	struct arena *arena = &places->inspection->arena;
	const struct term *words[2] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (passing->words[i] == CLASS_INTEGER)
			words[i] = term_register(arena, integers[places->integers++], 0);
		else if (passing->words[i] == CLASS_VECTOR)
			words[i] = term_register(arena, FIRST_VECTOR + places->vectors++, 0);
		else if (passing->words[i] == CLASS_VECTOR_UPPER)
			words[i] = term_register(arena, FIRST_VECTOR + places->vectors - 1, 1);
	}
	return location_of_halves(arena, words[0], words[1]);
}

static struct location x87_result(struct arena *arena, unsigned int count)
{
	struct location location = { 0 };

	for (unsigned int i = 0; i < 2 * count; i++) {
		const struct term *lane =
			term_register(arena, FIRST_VECTOR + X86_FIRST_X87 + i / 2, i % 2);

		location_add(arena, &location, 64 * i, location_of_value(arena, lane), 0, 64);
	}
	return location;
}

/* How a vector of more than 16 bytes is passed depends on the compiler's options. */
static bool is_unknown(const struct flat_type *type)
{
	return type->is_unknown || (type->alignment > 16 && !type->by_reference);
}

struct location x86_64_place_argument(struct argument_places *places, const struct flat_type *type)
{
	struct passing passing = classify(type);

	places->lost = is_unknown(type);
	if (places->lost)
		return (struct location){ 0 };
	if (passing.in_memory || passing.x87_count ||
	    places->integers + words_of(&passing, CLASS_INTEGER) > ARRAY_SIZE(argument_registers) ||
	    places->vectors + words_of(&passing, CLASS_VECTOR) > VECTOR_ARGUMENTS)
		return argument_on_stack(places, type->whole->size, type->alignment);
	return in_registers(places, &passing, argument_registers);
}

struct location x86_64_place_result(struct argument_places *places, const struct flat_type *type)
{
	struct arena *arena = &places->inspection->arena;
	struct passing passing = classify(type);
	const struct data_type *whole = type->whole;

	places->lost = is_unknown(type);
	if (places->lost)
		return (struct location){ 0 };
	/* Two long doubles of a struct are returned in memory, those of a complex number are not.
	 */
	if (passing.x87_count && !type->by_reference &&
	    (!passing.in_memory || (whole->member_count == 2 && !whole->entry.addr)))
		return x87_result(arena, MIN(passing.x87_count, whole->size / 16));
	if (!passing.in_memory && !type->by_reference)
		return in_registers(&(struct argument_places){ places->inspection }, &passing,
				    x86_64_call_registers.results);
	argument_next_word(places);
	return location_in_memory(arena, term_register(arena, POINT_RAX, 0));
}
