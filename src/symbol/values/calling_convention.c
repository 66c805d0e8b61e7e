#include "symbol/values/calling_convention.h"

#include <sys/param.h>

#include "base/memory.h"
#include "symbol/values/arm64_convention.h"

#define VECTOR_ARGUMENTS 8
#define MEMBER_BUDGET 10000

static const enum machine_register argument_registers[] = { MACHINE_RDI, MACHINE_RSI, MACHINE_RDX,
							    MACHINE_RCX, MACHINE_R8,  MACHINE_R9 };
static const enum machine_register result_registers[] = { MACHINE_RAX, MACHINE_RDX };

/* Where two meet in one word, the later wins. */
enum word_class {
	CLASS_NONE,
	CLASS_VECTOR_UPPER,
	CLASS_VECTOR,
	CLASS_INTEGER,
};

struct passing {
	enum word_class words[2];
	uint64_t alignment;
	unsigned int x87_count;
	bool in_memory;
	bool by_reference;
	bool unknown;
	int budget;
};

static void claim(struct passing *passing, uint64_t bit, enum word_class class)
{
	if (bit < 128)
		passing->words[bit / 64] = MAX(passing->words[bit / 64], class);
}

static void classify_scalar(struct passing *passing, const struct data_type *type, uint64_t bit)
{
	bool vector = type->kind == DATA_FLOAT || type->is_vector;

	passing->alignment = MAX(passing->alignment, type->size);
	passing->unknown |= !type->size || type->size > 16;
	passing->in_memory |= type->size && bit % (8 * type->size);
	if (type->kind == DATA_FLOAT && type->size > 8 && !type->is_quad) {
		passing->x87_count++;
		return;
	}
	claim(passing, bit, vector ? CLASS_VECTOR : CLASS_INTEGER);
	if (type->size > 8)
		claim(passing, bit + 64, vector ? CLASS_VECTOR_UPPER : CLASS_INTEGER);
}

static void classify_part(struct passing *passing, struct data_type *type, uint64_t bit, int depth)
{
	if (depth > NESTING_LIMIT || --passing->budget < 0) {
		passing->unknown = true;
	} else if (type->kind == DATA_ARRAY && !type->is_vector) {
		for (uint64_t i = 0; i < type->count && i * type->target->size < 16; i++)
			classify_part(passing, type->target, bit + 8 * i * type->target->size,
				      depth + 1);
	} else if (data_type_has_members(type)) {
		data_type_fill(type);
		passing->unknown |= type->incomplete;
		passing->by_reference |= type->by_reference;
		for (size_t i = 0; i < type->member_count; i++) {
			const struct data_member *member = &type->members[i];
			uint64_t start = bit + member->bit_offset;

			passing->by_reference |= member->virtual_slot != 0;
			if (member->bit_size) {
				claim(passing, start, CLASS_INTEGER);
				claim(passing, start + member->bit_size - 1, CLASS_INTEGER);
			} else {
				classify_part(passing, member->type, start, depth + 1);
			}
		}
	} else {
		classify_scalar(passing, type, bit);
	}
}

static struct passing classify(struct data_type *type)
{
	struct passing passing = { .budget = MEMBER_BUDGET };

	classify_part(&passing, type, 0, 0);
	passing.in_memory |= type->size > 16 || (passing.x87_count && passing.words[0]);
	passing.unknown &= !passing.by_reference;
	if (passing.words[1] == CLASS_VECTOR_UPPER && passing.words[0] != CLASS_VECTOR)
		passing.words[1] = CLASS_VECTOR;
	return passing;
}

static unsigned int words_of(const struct passing *passing, enum word_class class)
{
	return (passing->words[0] == class) + (passing->words[1] == class);
}

static struct location in_registers(struct argument_places *places, const struct passing *passing,
				    const enum machine_register *integers)
{
	struct arena *arena = &places->inspection->arena;
	const struct term *words[2] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (passing->words[i] == CLASS_INTEGER)
			words[i] = term_register(arena, integers[places->integers++], 0);
		else if (passing->words[i] == CLASS_VECTOR)
			words[i] = term_register(arena, MACHINE_XMM0 + places->vectors++, 0);
		else if (passing->words[i] == CLASS_VECTOR_UPPER)
			words[i] = term_register(arena, MACHINE_XMM0 + places->vectors - 1, 1);
	}
	return location_of_halves(arena, words[0], words[1]);
}

static struct location on_stack(struct argument_places *places, uint64_t size, uint64_t alignment)
{
	struct arena *arena = &places->inspection->arena;
	unsigned int word_size = places->inspection->word_size;
	uint64_t offset = roundup(places->stack_bytes, MAX(alignment, word_size));

	places->stack_bytes = offset + size;
	return location_in_memory(arena,
				  term_apply(arena, TERM_ADD, term_register(arena, MACHINE_RSP, 0),
					     word_size + offset));
}

static struct location next_word(struct argument_places *places)
{
	struct inspection *inspection = places->inspection;
	const struct passing word = { { CLASS_INTEGER } };

	if (inspection->is_arm64)
		return arm64_next_word(places);
	if (inspection->word_size == 8 && places->integers < ARRAY_SIZE(argument_registers))
		return in_registers(places, &word, argument_registers);
	return on_stack(places, inspection->word_size, 1);
}

bool argument_places_skip_registers(const struct argument_places *places)
{
	size_t count = places->inspection->is_arm64 ? ARM64_ARGUMENT_REGISTERS
						    : ARRAY_SIZE(argument_registers);

	return places->inspection->word_size == 8 && places->stack_bytes &&
	       places->integers < count;
}

struct location argument_word(struct inspection *inspection, unsigned int index)
{
	struct argument_places places = { inspection };

	while (index--)
		next_word(&places);
	return next_word(&places);
}

/* Two long doubles of a struct are returned in memory, those of a complex number are not. */
static bool is_x87_result(const struct data_type *type, const struct passing *passing)
{
	return passing->x87_count && !passing->by_reference &&
	       (!passing->in_memory || (type->member_count == 2 && !type->entry.addr));
}

static bool is_returned_in_memory(struct inspection *inspection, const struct data_type *type,
				  const struct passing *passing)
{
	if (inspection->word_size == 4)
		return data_type_has_members(type);
	return (passing->in_memory || passing->by_reference) && !is_x87_result(type, passing);
}

struct argument_places argument_places_begin(struct inspection *inspection,
					     struct data_type *result)
{
	struct argument_places places = { inspection };

	if (result->kind == DATA_VOID || inspection->is_arm64)
		return places;

	struct passing passing = classify(result);

	places.lost = passing.unknown;
	if (is_returned_in_memory(inspection, result, &passing))
		next_word(&places);
	return places;
}

struct location argument_places_next(struct argument_places *places, struct data_type *type)
{
	struct inspection *inspection = places->inspection;

	if (inspection->is_arm64)
		return arm64_next_argument(places, type);

	struct passing passing = classify(type);

	places->lost |= passing.unknown;
	if (places->lost)
		return (struct location){ 0 };
	if (passing.by_reference)
		return location_follow(&inspection->arena, next_word(places),
				       inspection->word_size);
	if (inspection->word_size == 4)
		return on_stack(places, type->size, 1);
	if (passing.in_memory || passing.x87_count ||
	    places->integers + words_of(&passing, CLASS_INTEGER) > ARRAY_SIZE(argument_registers) ||
	    places->vectors + words_of(&passing, CLASS_VECTOR) > VECTOR_ARGUMENTS)
		return on_stack(places, type->size, passing.alignment);
	return in_registers(places, &passing, argument_registers);
}

static struct location x87_result(struct arena *arena, unsigned int count)
{
	struct location location = { 0 };

	for (unsigned int i = 0; i < 2 * count; i++) {
		const struct term *lane = term_register(arena, MACHINE_ST0 + i / 2, i % 2);

		location_add(arena, &location, 64 * i, location_of_value(arena, lane), 0, 64);
	}
	return location;
}

struct location result_location(struct inspection *inspection, struct data_type *type)
{
	struct arena *arena = &inspection->arena;
	struct argument_places places = { inspection };
	struct passing passing = classify(type);

	if (inspection->is_arm64)
		return arm64_result(inspection, type);
	if (passing.unknown || inspection->word_size != 8)
		return (struct location){ 0 };
	if (is_returned_in_memory(inspection, type, &passing))
		return location_in_memory(arena, term_register(arena, MACHINE_RAX, 0));
	if (is_x87_result(type, &passing))
		return x87_result(arena, MIN(passing.x87_count, type->size / 16));
	return in_registers(&places, &passing, result_registers);
}
