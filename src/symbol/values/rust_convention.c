#include "symbol/values/rust_convention.h"

#include <string.h>

#include "symbol/values/calling_convention.h"
#include "symbol/values/compilers.h"
#include "symbol/values/rust_layout.h"

#define ONE_WORD_AGGREGATES_SINCE 61 /* before, two words went in registers in some releases */
#define WIDE_PAIRS_IN_MEMORY_SINCE 85

/* The likeliest comes first. */
enum convention {
	CONVENTION_RUST,
	CONVENTION_C_NEWTYPES,
	CONVENTION_C,
	CONVENTION_COUNT
};

struct passing {
	struct inspection *inspection;
	enum convention convention;
	struct rust_rules rules;
	struct argument_places places;
};

static struct passing passing_for(struct inspection *inspection, Dwarf_Die *function,
				  enum convention convention)
{
	struct rust_rules rules = { compiler_release(function, "rustc version 1."),
				    convention == CONVENTION_C_NEWTYPES };

	return (struct passing){ inspection, convention, rules, { inspection } };
}

/* A small aggregate goes as one integer. */
static struct rust_layout passed_layout(const struct passing *passing, struct data_type *type)
{
	struct rust_layout layout = rust_layout_of(type, passing->rules);
	unsigned int word = passing->inspection->word_size;

	if (layout.form == RUST_MEMORY && type->size <= word)
		return (struct rust_layout){ RUST_SCALAR, { { 0, type->size } } };
	if (layout.form == RUST_MEMORY && type->size <= 2 * word &&
	    passing->rules.release < ONE_WORD_AGGREGATES_SINCE)
		layout.form = RUST_UNKNOWN;
	return layout;
}

/* Whether it could be #[repr(C)]: no tuple, slice or enum, and the fields in their order. */
static bool may_be_for_c(const struct passing *passing, struct data_type *type)
{
	if (!data_type_has_members(type) ||
	    rust_layout_of(type, passing->rules).form == RUST_SCALAR)
		return type->kind != DATA_ARRAY;
	if (!type->tag || strpbrk(type->tag, "&*({") || type->variant_count)
		return false;
	for (size_t i = 1; i < type->member_count; i++) {
		if (type->members[i].bit_offset < type->members[i - 1].bit_offset)
			return false;
	}
	return true;
}

/* Option<&T> and the like are plain words to C. */
static struct data_type *type_for_c(const struct passing *passing, struct data_type *type)
{
	return type->variant_count ? data_type_new(passing->inspection, DATA_INTEGER, type->size)
				   : type;
}

static void add_scalar(struct arena *arena, struct location *whole, struct rust_scalar scalar,
		       struct location place)
{
	for (uint64_t at = 0; at < scalar.size; at += 8) {
		uint64_t size = scalar.size < 8 ? scalar.size : 8;
		const struct term *word = location_read(arena, place, 8 * at, 8 * size);

		location_append(arena, whole, scalar.offset + at,
				scalar.is_flag ? term_apply(arena, ARITH_AND, word, 1) : word,
				size);
	}
}

static struct location result_by(struct passing *passing, struct data_type *type)
{
	struct inspection *inspection = passing->inspection;
	const struct call_registers *registers = inspection->arch->call_registers;
	struct arena *arena = &inspection->arena;
	struct rust_layout layout = passed_layout(passing, type);
	struct location whole = { 0 };
	unsigned int integers = 0, floats = 0;

	if (passing->convention == CONVENTION_C) {
		passing->places = argument_places_begin(inspection, type_for_c(passing, type));
		passing->places.lost |= !may_be_for_c(passing, type);
		return passing->places.lost
			       ? whole
			       : result_location(inspection, type_for_c(passing, type));
	}
	if (layout.form == RUST_PAIR && type->size > 16)
		layout.form = passing->rules.release < WIDE_PAIRS_IN_MEMORY_SINCE ? RUST_UNKNOWN
										  : RUST_MEMORY;
	passing->places.lost = layout.form == RUST_UNKNOWN || !registers;
	if (passing->places.lost)
		return whole;
	if (layout.form == RUST_MEMORY) {
		struct data_type *large =
			data_type_array(inspection, data_type_new(inspection, DATA_INTEGER, 8), 3);

		passing->places = argument_places_begin(inspection, large);
		return result_location(inspection, large);
	}
	for (size_t i = 0; i < 2 && layout.scalars[i].size; i++) {
		struct rust_scalar scalar = layout.scalars[i];
		unsigned int low =
			scalar.is_float ? FIRST_VECTOR + floats++ : registers->results[integers++];

		add_scalar(arena, &whole, scalar,
			   location_of_halves(arena, term_register(arena, low, 0),
					      term_register(arena, registers->results[1], 0)));
	}
	location_append(arena, &whole, type->size, NULL, 0);
	return whole;
}

static struct location parameter_by(struct passing *passing, struct data_type *type)
{
	struct inspection *inspection = passing->inspection;
	struct argument_places *places = &passing->places;
	struct arena *arena = &inspection->arena;
	struct rust_layout layout = passed_layout(passing, type);
	struct location whole = { 0 };

	if (passing->convention == CONVENTION_C) {
		places->lost |= !may_be_for_c(passing, type);
		return argument_places_next(places, type_for_c(passing, type));
	}
	places->lost |= layout.form == RUST_UNKNOWN;
	if (layout.form == RUST_MEMORY)
		return location_follow(arena, argument_next_word(places), inspection->word_size);
	for (size_t i = 0; i < 2 && layout.scalars[i].size; i++) {
		struct rust_scalar scalar = layout.scalars[i];
		uint64_t size = scalar.is_float || scalar.size > inspection->word_size
					? scalar.size
					: inspection->word_size;
		struct location place = argument_places_next(
			places, data_type_new(inspection,
					      scalar.is_float ? DATA_FLOAT : DATA_INTEGER, size));

		/* LLVM's releases differ on 128 bits that do not fit in the registers. */
		places->lost |= size > 8 && location_address(place);
		add_scalar(arena, &whole, scalar, place);
	}
	location_append(arena, &whole, type->size, NULL, 0);
	return places->lost ? (struct location){ 0 } : whole;
}

/* Conventions fill registers and the stack in order, so equal first bytes mean equal places. */
static bool same_place(struct location a, struct location b)
{
	const struct term *first = a.count ? a.parts->term : NULL;
	const struct term *other = b.count ? b.parts->term : NULL;

	return location_registers(a) == location_registers(b) &&
	       !location_address(a) == !location_address(b) &&
	       registers_in(first) == registers_in(other) &&
	       stack_offset_in(first) == stack_offset_in(other);
}

bool rust_passes_address(Dwarf_Die *function, struct data_type *type)
{
	struct passing passing = passing_for(type->inspection, function, CONVENTION_RUST);

	return passed_layout(&passing, type).form == RUST_MEMORY;
}

bool rust_may_be_for_c(Dwarf_Die *function, struct data_type *type)
{
	struct passing passing = passing_for(type->inspection, function, CONVENTION_RUST);

	return may_be_for_c(&passing, type);
}

static bool is_mangled(Dwarf_Die *function)
{
	const char *name = entry_linkage_name(function) ?: "";

	return !strncmp(name, "_ZN", 3) || !strncmp(name, "_R", 2);
}

struct location rust_result_location(const struct call_frame *frame, struct data_type *type,
				     unsigned int possible)
{
	struct inspection *inspection = frame->inspection;
	const struct call_registers *registers = inspection->arch->call_registers;
	struct location places[CONVENTION_COUNT], none = { 0 };
	bool all_agree = true;

	for (int i = 0; i < CONVENTION_COUNT; i++) {
		struct passing passing = passing_for(inspection, frame->function, i);

		places[i] = result_by(&passing, type);
		all_agree &= !places[i].count || same_place(places[0], places[i]);
	}
	if (all_agree || !places[0].count)
		return places[0];

	struct result_use use = result_use_of(inspection->binary, frame->entry);
	register_set proven = use.read | (use.left & ~(use.read ? use.ignored : 0));
	register_set untouched =
		use.unwritten & ~proven & ~argument_use_of(inspection->binary, frame->entry).read;
	struct location chosen = none;
	bool is_likeliest = false;

	for (int i = 0; i < CONVENTION_COUNT; i++) {
		bool in_memory = location_address(places[i]);
		register_set needed = in_memory ? 0 : location_registers(places[i]);
		/* The address of a result may come back too, but its callers have no use for it. */
		register_set unexplained =
			in_memory ? use.read | (proven & ~REGISTER_BIT(registers->results[0]))
				  : proven & ~needed;

		if (!places[i].count || !(possible >> i & 1) || unexplained ||
		    (possible != ANY_RUST_CONVENTION && needed & untouched))
			continue;
		if (chosen.count && !same_place(chosen, places[i]))
			return none;
		chosen = places[i];
		is_likeliest |= same_place(chosen, places[0]);
		if (in_memory ? is_mangled(frame->function) || use.has_callers
			      : !(needed & ~proven))
			return chosen;
	}
	return is_likeliest ? chosen : none;
}

/* How well a convention explains the registers that a function reads. */
enum fit {
	FIT_NONE,
	FIT_WITH_SPARE, /* #[track_caller] adds an argument */
	FIT_PARTLY,
	FIT_FULLY_WITH_SPARE,
	FIT_FULLY,
};

struct candidate {
	struct location *places;
	enum fit fit;
};

static struct candidate candidate_by(struct passing *passing, struct data_type *result,
				     const struct placed_values *parameters, register_set read)
{
	struct inspection *inspection = passing->inspection;
	struct location *places =
		arena_allocate(&inspection->arena, parameters->count + 1, sizeof(*places));
	register_set needed = 0;

	if (location_address(result_by(passing, result)))
		needed = REGISTER_BIT(inspection->arch->call_registers->result_address);
	for (size_t i = 0; i < parameters->count; i++) {
		places[i] = parameter_by(passing, parameters->items[i].type);
		needed |= location_registers(places[i]);
	}
	if (passing->places.lost)
		return (struct candidate){ places, passing->convention == CONVENTION_C
							   ? FIT_NONE
							   : FIT_FULLY };
	if (!(read & ~needed))
		return (struct candidate){ places, read == needed ? FIT_FULLY : FIT_PARTLY };
	needed |= location_registers(argument_next_word(&passing->places));
	return (struct candidate){ places, read == needed   ? FIT_FULLY_WITH_SPARE
					   : read & ~needed ? FIT_NONE
							    : FIT_WITH_SPARE };
}

/* A function that is passed by its name takes no room, but is described as a pointer. */
static bool may_be_function_item(const struct data_type *type)
{
	return type->kind == DATA_POINTER && type->target->kind == DATA_FUNCTION;
}

unsigned int rust_place_parameters(const struct call_frame *frame, Dwarf_Die *scope,
				   struct data_type *result, struct placed_values *parameters)
{
	struct inspection *inspection = frame->inspection;
	register_set read = scope == frame->function
				    ? argument_use_of(inspection->binary, frame->entry).read
				    : 0;
	struct candidate candidates[CONVENTION_COUNT] = { 0 }, *best = candidates;
	unsigned int possible = 0;

	for (int i = 0; i < CONVENTION_COUNT && inspection->arch->call_registers; i++) {
		struct passing passing = passing_for(inspection, scope, i);

		candidates[i] = candidate_by(&passing, result, parameters, read);
		best = candidates[i].fit > best->fit ? &candidates[i] : best;
	}
	for (int i = 0; i < CONVENTION_COUNT; i++) {
		if (candidates[i].fit == best->fit || candidates[i].fit == FIT_PARTLY)
			possible |= 1U << i;
	}
	/* A parameter that nothing uses is not read, so only a full fit rules out less likely ones.
	 */
	for (size_t i = 0; best->fit && i < parameters->count; i++) {
		bool is_full = best->fit >= FIT_FULLY_WITH_SPARE;

		if (!is_full && may_be_function_item(parameters->items[i].type))
			break;
		for (const struct candidate *other = candidates;
		     other < candidates + CONVENTION_COUNT; other++) {
			if ((is_full && other > best ? other->fit == best->fit : other->fit) &&
			    !same_place(best->places[i], other->places[i]))
				return possible;
		}
		parameters->items[i].location = best->places[i];
	}
	return possible;
}
