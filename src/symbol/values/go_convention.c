#include "symbol/values/go_convention.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "symbol/values/compilers.h"

#define TYPE_BUDGET 10000
#define RECEIVER_BEFORE_DICTIONARY_SINCE 20
#define BLANKS_DESCRIBED_SINCE 22

/* The state of the specification's algorithm. */
struct assignment {
	struct inspection *inspection;
	const struct call_registers *registers; /* NULL if all is on the stack */
	unsigned int integers;
	unsigned int floats;
	uint64_t stack_bytes;
	uint64_t spill_bytes;
	int budget;
};

bool go_variable_escapes(Dwarf_Die *entry)
{
	return *(dwarf_diename(entry) ?: "") == '&';
}

const char *go_variable_name(Dwarf_Die *entry)
{
	const char *name = dwarf_diename(entry);

	return name && !strchr("~.", *name) && strcmp(name, "_") != 0
		       ? name + go_variable_escapes(entry)
		       : NULL;
}

static struct assignment assignment_for(struct inspection *inspection,
					const struct go_function *function)
{
	bool has_registers = go_function_abi(function) == GO_ABI_REGISTERS;

	return (struct assignment){ inspection,
				    has_registers ? inspection->arch->call_registers : NULL,
				    .budget = TYPE_BUDGET };
}

static uint64_t alignment_of(struct assignment *state, struct data_type *type, int depth)
{
	uint64_t alignment = 1;

	if (depth > NESTING_LIMIT || --state->budget < 0)
		return 1;
	if (type->kind == DATA_ARRAY)
		return alignment_of(state, type->target, depth + 1);
	if (!data_type_has_members(type))
		return MAX(MIN(type->size, state->inspection->word_size), 1);
	for (size_t i = 0; i < data_type_fill(type)->member_count; i++) {
		uint64_t own = alignment_of(state, type->members[i].type, depth + 1);

		alignment = MAX(alignment, own);
	}
	return alignment;
}

/* Strings, slices, interfaces and complex numbers are structs in the debug information. */
static bool assign_registers(struct assignment *state, struct location *location,
			     struct data_type *type, uint64_t offset, int depth)
{
	const struct call_registers *registers = state->registers;
	struct arena *arena = &state->inspection->arena;
	bool is_float = type->kind == DATA_FLOAT;

	if (depth > NESTING_LIMIT || --state->budget < 0)
		return false;
	if (type->kind == DATA_ARRAY)
		return !type->count ||
		       (type->count == 1 &&
			assign_registers(state, location, type->target, offset, depth + 1));
	if (data_type_has_members(type)) {
		for (size_t i = 0; i < data_type_fill(type)->member_count; i++) {
			if (!assign_registers(state, location, type->members[i].type,
					      offset + type->members[i].bit_offset / 8, depth + 1))
				return false;
		}
		return true;
	}
	if (is_float ? state->floats == registers->go_float_count
		     : state->integers == registers->go_integer_count)
		return false;

	unsigned int number = is_float ? FIRST_VECTOR + state->floats++
				       : registers->go_integers[state->integers++];

	location_append(arena, location, offset, term_register(arena, number, 0), type->size);
	return true;
}

/* The first word above the stack pointer is for the return address, on arm64 too. */
static struct location on_stack(struct inspection *inspection, uint64_t offset)
{
	struct arena *arena = &inspection->arena;

	return location_in_memory(arena, term_apply(arena, ARITH_ADD,
						    term_register(arena, STACK_POINTER, 0),
						    inspection->word_size + offset));
}

static struct location assign(struct assignment *state, struct data_type *type)
{
	uint64_t size = data_type_fill(type)->size, alignment = alignment_of(state, type, 0);
	struct assignment tried = *state;
	struct location location = { 0 };

	if (size && state->registers && assign_registers(&tried, &location, type, 0, 0)) {
		*state = tried;
		state->spill_bytes = roundup(state->spill_bytes, alignment) + size;
		location_append(&state->inspection->arena, &location, size, NULL, 0);
		return location;
	}

	uint64_t offset = roundup(state->stack_bytes, alignment);

	state->stack_bytes = offset + size;
	return on_stack(state->inspection, offset);
}

static struct location assign_word(struct assignment *state)
{
	struct inspection *inspection = state->inspection;

	return assign(state, data_type_new(inspection, DATA_INTEGER, inspection->word_size));
}

struct location go_argument_word(struct inspection *inspection, const struct go_function *function,
				 unsigned int index)
{
	struct assignment state = assignment_for(inspection, function);

	while (index--)
		assign_word(&state);
	return assign_word(&state);
}

struct location go_result_word(struct inspection *inspection, const struct go_function *function,
			       unsigned int index)
{
	struct location word = go_argument_word(inspection, function, index);

	return location_address(word) ? (struct location){ 0 } : word;
}

/*
 * The instances of a generic function that have one shape share their code, which gets a hidden
 * dictionary: F[go.shape.int] and (*T[go.shape.int]).M, but not a closure in either. Returns the
 * index of the parameter that it comes before, or -1.
 */
static int dictionary_index(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function) ?: "", *rest = strrchr(name, ']');

	if (!rest || !strstr(name, "[go.shape."))
		return -1;
	rest += strspn(rest, "])");
	if (!*rest)
		return 0;

	bool is_closure = strpbrk(rest + 1, ".-") ||
			  !fnmatch(".@(func|gowrap|deferwrap)+([0-9])", rest, FNM_EXTMATCH);

	return is_closure ? -1
			  : compiler_release(function, "go1.") >= RECEIVER_BEFORE_DICTIONARY_SINCE;
}

/* A result that a deferred call can change is listed twice. */
static void separate_results(struct arena *arena, struct placed_values *parameters,
			     struct placed_values *results)
{
	size_t count = parameters->count;

	parameters->count = 0;
	for (struct placed_value *value = parameters->items; value < parameters->items + count;
	     value++) {
		const char *name = dwarf_diename(&value->entry) ?: "";
		struct placed_values *list = is_go_result(&value->entry) ? results : parameters;
		bool is_wanted = strcmp(name, ".dict") != 0;

		for (size_t i = 0; i < list->count && strcmp(name, "_") != 0; i++)
			is_wanted &= strcmp(dwarf_diename(&list->items[i].entry) ?: "", name) != 0;
		value->name = go_variable_name(&value->entry);
		if (is_wanted && list == results)
			ARENA_APPEND(arena, results->items, results->count, *value);
		else if (is_wanted)
			parameters->items[parameters->count++] = *value;
	}
}

/* Returns the size of the area for them all. */
static int64_t assign_all(struct assignment *state, int dictionary,
			  struct placed_values *parameters, struct placed_values *results)
{
	unsigned int word = state->inspection->word_size;

	for (size_t i = 0; i <= parameters->count; i++) {
		if ((int)i == dictionary)
			assign_word(state);
		if (i == parameters->count)
			break;
		parameters->items[i].location = assign(state, parameters->items[i].type);
	}

	uint64_t spill_bytes = roundup(state->spill_bytes, word);

	state->stack_bytes = roundup(state->stack_bytes, word);
	state->integers = state->floats = 0;
	for (size_t i = 0; i < results->count; i++)
		results->items[i].location = assign(state, results->items[i].type);
	return (int64_t)(roundup(state->stack_bytes, word) + spill_bytes);
}

static register_set value_registers(struct location location)
{
	return location_address(location) ? 0 : location_registers(location);
}

/* Skips the registers of blank parameters, up to those that the debug information names. */
static struct location assign_as_described(struct assignment *state, struct data_type *type,
					   struct location described)
{
	const struct call_registers *registers = state->registers;
	struct assignment first = { state->inspection, registers, .budget = TYPE_BUDGET };

	if (location_address(assign(&first, type)))
		return location_in_memory(&state->inspection->arena, location_address(described));
	for (unsigned int i = state->integers; i <= registers->go_integer_count; i++) {
		for (unsigned int j = state->floats; j <= registers->go_float_count; j++) {
			struct assignment tried = { state->inspection, registers, i, j,
						    .budget = TYPE_BUDGET };
			struct location placed = assign(&tried, type);

			if (!value_registers(placed) ||
			    value_registers(placed) != value_registers(described))
				continue;
			*state = tried;
			return placed;
		}
	}
	return (struct location){ 0 };
}

/* Whether padding would absorb it if the first of these were further up the stack. */
static bool may_be_shifted(const struct call_frame *entry, struct placed_value *first,
			   const struct placed_value *end)
{
	struct assignment state = { entry->inspection, .budget = TYPE_BUDGET };
	uint64_t next = stack_offset_in(location_address(first->location)), shifted = next + 1;

	for (struct placed_value *value = first; value < end; value++) {
		if (!location_address(value->location))
			continue;
		next = stack_offset_in(location_address(value->location));
		shifted = roundup(shifted, alignment_of(&state, value->type, 0));
		if (shifted == next || location_address(location_of_entry(entry, &value->entry)))
			return shifted == next;
		next += value->type->size;
		shifted += value->type->size;
	}
	return shifted <= roundup(next, entry->inspection->word_size);
}

/*
 * Older compilers leave out parameters without a name. A small one may hide in padding, which shows
 * only if the debug information places the next. If it does not, that one loses its place.
 */
static bool lacks_blank_parameter(const struct call_frame *entry, struct placed_values *parameters)
{
	if (compiler_release(entry->function, "go1.") >= BLANKS_DESCRIBED_SINCE)
		return false;
	for (struct placed_value *value = parameters->items;
	     value < parameters->items + parameters->count; value++) {
		struct location described = location_of_entry(entry, &value->entry);
		const struct term *slot = location_address(value->location);

		if (value_registers(described) & ~value_registers(value->location) ||
		    (slot && value->type->size && location_address(described) &&
		     stack_offset_in(slot) != stack_offset_in(location_address(described))))
			return true;
		if (slot && value->type->size &&
		    may_be_shifted(entry, value, parameters->items + parameters->count))
			value->location = (struct location){ 0 };
	}
	return false;
}

void go_place_values(const struct call_frame *frame, const struct go_function *function,
		     struct placed_values *parameters, struct placed_values *results)
{
	struct inspection *inspection = frame->inspection;
	struct assignment state = assignment_for(inspection, function);
	struct call_frame entry = call_frame_at(inspection, frame->function, frame->entry);

	separate_results(&inspection->arena, parameters, results);
	if (assign_all(&state, dictionary_index(frame->function), parameters, results) ==
		    function->argument_size &&
	    state.budget >= 0 && !lacks_blank_parameter(&entry, parameters))
		return;
	state = assignment_for(inspection, function);
	for (struct placed_value *value = parameters->items;
	     value < parameters->items + parameters->count; value++) {
		if (value->type->size)
			value->location = assign_as_described(
				&state, value->type, location_of_entry(&entry, &value->entry));
	}
	for (struct placed_value *value = results->items; value < results->items + results->count;
	     value++) {
		if (value->type->size && location_address(value->location))
			value->location = location_in_memory(
				&inspection->arena,
				location_address(location_of_entry(&entry, &value->entry)));
	}
}
