#include "symbol/values/signature.h"

#include <string.h>

#include "symbol/values/calling_convention.h"
#include "symbol/values/compilers.h"
#include "symbol/values/go_convention.h"
#include "symbol/values/rust_convention.h"
#include "symbol/values/stack_slots.h"

static bool is_own_function(const struct variables *variables)
{
	return variables->scope && variables->scope == variables->frame.function;
}

static bool is_rust(const struct variables *variables)
{
	return variables->scope && entry_language(variables->scope) == LANGUAGE_RUST;
}

static bool is_marked_as_rewritten(const struct variables *variables)
{
	return entry_number(variables->scope, DW_AT_calling_convention, 0) == DW_CC_nocall;
}

/* LLVM changes the convention of a function whose callers it knows, and keeps its name. */
static bool is_private_to_llvm(struct variables *variables)
{
	const struct symbol *symbol = variables->site->symbol;

	if (!is_own_function(variables) || (symbol && symbol->binding != STB_LOCAL))
		return false;
	if (!variables->knows_optimisation)
		variables->is_optimised = is_optimised_by_llvm(variables->scope);
	variables->knows_optimisation = true;
	return variables->is_optimised;
}

bool may_be_rewritten(struct variables *variables)
{
	const struct site *site = variables->site;

	return site &&
	       (site->cloned || (is_own_function(variables) && (is_marked_as_rewritten(variables) ||
								is_private_to_llvm(variables))));
}

/*
 * gcc renames a function whose parameters it changes. LLVM does not, and its callers may leave an
 * unused one out. Both pass a 32-bit program's arguments in registers where no one else looks.
 */
bool gets_every_parameter(struct variables *variables)
{
	return !strncmp(producer_of(variables->unit), "GNU ", 4) && variables->site->symbol &&
	       variables->inspection->word_size == 8;
}

const struct placed_values *parameters_as_declared(struct variables *variables)
{
	struct inspection *inspection = variables->inspection;
	struct placed_values *parameters = &variables->parameters;

	if (variables->has_placed_parameters || !variables->scope || !variables->result)
		return parameters;
	variables->has_placed_parameters = true;
	for (size_t i = 0; i < parameters->count; i++)
		parameters->items[i].type = dwarf_type_of(inspection, &parameters->items[i].entry);
	if (variables->is_go) {
		if (is_own_function(variables))
			go_place_values(&variables->frame, &variables->go, parameters,
					&variables->results);
	} else if (is_rust(variables)) {
		variables->rust_conventions = rust_place_parameters(
			&variables->frame, variables->scope, variables->result, parameters);
	} else if (entry_language(variables->scope) != LANGUAGE_GO) {
		struct argument_places places =
			argument_places_begin(inspection, variables->result);

		for (size_t i = 0; i < parameters->count; i++)
			parameters->items[i].location =
				argument_places_next(&places, parameters->items[i].type);
	}
	return parameters;
}

static register_set registers_read(struct variables *variables)
{
	return argument_use_of(variables->inspection->binary, variables->frame.entry).read;
}

static bool follows_convention(struct variables *variables)
{
	return is_own_function(variables) && variables->result && !variables->site->cloned &&
	       entry_language(variables->scope) != LANGUAGE_OTHER &&
	       entry_number(variables->scope, DW_AT_calling_convention, DW_CC_normal) ==
		       DW_CC_normal;
}

/* Only a function that no other unit calls can lose a parameter, and then the later ones move. */
static bool may_be_dropped(struct variables *variables, struct placed_value *parameter)
{
	if (variables->is_go || !parameter->type->size || gets_every_parameter(variables) ||
	    dwarf_hasattr(&parameter->entry, DW_AT_location))
		return false;
	if (variables->inspection->word_size == 8 && is_from_llvm(variables->scope))
		return is_private_to_llvm(variables);
	return !entry_has_flag(variables->scope, DW_AT_external);
}

/*
 * LLVM may also drop a parameter that is a constant, or pass a struct's members in its place. That
 * shows in the registers that the code reads, and in those that the debug information names.
 */
static bool contradicts_code(struct variables *variables, size_t kept_count)
{
	struct inspection *inspection = variables->inspection;
	const struct call_registers *registers = inspection->arch->call_registers;
	const struct placed_values *parameters = &variables->parameters;
	struct call_frame entry =
		call_frame_at(inspection, variables->scope, variables->frame.entry);
	register_set kept = 0, described = 0, misplaced = 0, read = registers_read(variables);
	register_set expected = REGISTER_BIT(registers->result_address);

	for (size_t i = 0; i < parameters->count; i++) {
		struct placed_value *value = &parameters->items[i];
		register_set own = location_registers(value->location);
		register_set named = location_registers(location_of_entry(&entry, &value->entry));

		kept |= i < kept_count ? own : 0;
		expected |= value->location.count || !value->type->size ? own : ~(register_set)0;
		described |= named;
		misplaced |= named & ~own;
	}
	/* Rust's places have been checked against what is read, with room for a hidden argument. */
	return kept & (misplaced | ~(read | described)) ||
	       (!is_rust(variables) && read & ~expected);
}

struct location passed_location(struct variables *variables, Dwarf_Die *parameter)
{
	if (!follows_convention(variables))
		return (struct location){ 0 };

	const struct placed_values *parameters = parameters_as_declared(variables);
	size_t kept = 0;

	while (kept < parameters->count && !may_be_dropped(variables, &parameters->items[kept]))
		kept++;
	if (variables->inspection->arch->call_registers && is_private_to_llvm(variables) &&
	    contradicts_code(variables, kept))
		kept = 0;
	for (size_t i = 0; i < kept; i++) {
		if (parameters->items[i].entry.addr == parameter->addr)
			return parameters->items[i].location;
	}
	return (struct location){ 0 };
}

bool uses_parameter(struct variables *variables, Dwarf_Die *parameter)
{
	register_set needed = location_registers(passed_location(variables, parameter));

	return variables->inspection->word_size == 8 &&
	       (dwarf_hasattr(parameter, DW_AT_location) ||
		(needed && !(needed & ~registers_read(variables))));
}

/* Such an object is never itself among the arguments on the stack. */
static bool is_passed_by_address(struct variables *variables, struct data_type *type)
{
	if (is_rust(variables))
		return rust_passes_address(variables->scope, type);

	struct location first =
		argument_places_next(&(struct argument_places){ variables->inspection }, type);

	return location_address(first) && location_registers(first);
}

/* A caller that knows that a large struct is unused leaves its room on the stack as it is. */
bool may_be_unfilled(struct variables *variables, struct variable *parameter)
{
	struct data_type *type = parameter->type;

	return is_own_function(variables) && data_type_has_members(type) &&
	       type->size > 2 * variables->inspection->word_size &&
	       is_optimised_by_llvm(variables->scope) && !is_passed_by_address(variables, type) &&
	       !slot_is_used(&variables->frame, &parameter->entry, type->size);
}

/* Of an aggregate whose address is passed on the stack, LLVM describes that address's slot. */
struct location mend_stack_parameter(struct variables *variables, Dwarf_Die *parameter,
				     struct location described)
{
	struct inspection *inspection = variables->inspection;
	const struct term *slot = location_address(described);
	struct data_type *type = dwarf_type_of(inspection, parameter);

	if (!is_own_function(variables) || !slot || slot->op == TERM_LOAD ||
	    !is_from_llvm(variables->scope) || !is_passed_by_address(variables, type))
		return described;

	const struct term *passed = location_address(passed_location(variables, parameter));

	if (passed && passed->op != TERM_LOAD)
		return described;
	return passed || !is_rust(variables) || !rust_may_be_for_c(variables->scope, type)
		       ? location_follow(&inspection->arena, described, inspection->word_size)
		       : (struct location){ 0 };
}

/*
 * The caller says where a large result is to go. x86-64's functions give that address back, except
 * those of LLVM's own, for which it is a plain first argument, on arm64 too.
 */
static struct location result_in_memory(struct variables *variables, struct location by_convention)
{
	struct inspection *inspection = variables->inspection;
	const struct call_registers *registers = inspection->arch->call_registers;
	struct arena *arena = &inspection->arena;
	const struct term *first = location_read(arena, argument_word(inspection, 0), 0, 64);
	register_set own = REGISTER_BIT(registers->result_address);

	if (!variables->site || !is_private_to_llvm(variables))
		return by_convention;
	if (!(registers_in(first) & own)) {
		struct register_use use =
			argument_use_of(inspection->binary, variables->frame.entry);

		if ((use.read | use.unsure) & own)
			return use.read & own ? by_convention : (struct location){ 0 };
	}
	return location_in_memory(arena, term_at_entry(arena, first));
}

/* When the optimiser drops a half of a result, the other half moves to the first register. */
static bool has_kept_result(struct variables *variables, struct location result)
{
	const struct site *site = variables->site;
	const struct call_registers *registers = variables->inspection->arch->call_registers;
	register_set needed = location_registers(result);
	bool is_marked = is_own_function(variables) && is_marked_as_rewritten(variables);
	bool is_cloned = site && site->symbol && strstr(site->symbol->name, ".isra");

	if (!site || !needed ||
	    (!is_marked && !is_cloned &&
	     (!is_own_function(variables) || llvm_marks_rewrites(variables->scope) ||
	      !is_private_to_llvm(variables))))
		return true;

	struct result_use use = result_use_of(variables->inspection->binary, site->address);
	register_set passed = variables->scope ? registers_read(variables) : 0;

	if (needed & (use.ignored | (use.unwritten & ~passed & ~(use.read & registers->arguments))))
		return false;
	if (!is_marked && (!use.has_callers || !(needed & (needed - 1))))
		return true;
	return !(needed & ~(use.read | use.left));
}

static struct location rust_result(struct variables *variables)
{
	parameters_as_declared(variables);
	return rust_result_location(&variables->frame, variables->result,
				    may_be_rewritten(variables) ? ANY_RUST_CONVENTION
								: variables->rust_conventions);
}

const struct placed_values *results_of(struct variables *variables)
{
	struct inspection *inspection = variables->inspection;
	struct placed_values *results = &variables->results;
	struct placed_value result = { .type = variables->result };

	if (variables->is_go)
		parameters_as_declared(variables);
	if (variables->is_go || results->count || !result.type || result.type->kind == DATA_VOID ||
	    !inspection->arch->call_registers)
		return results;
	result.location = is_rust(variables) ? rust_result(variables)
					     : result_location(inspection, result.type);
	if (location_address(result.location))
		result.location = result_in_memory(variables, result.location);
	else if (!has_kept_result(variables, result.location))
		result.location = (struct location){ 0 };
	ARENA_APPEND(&inspection->arena, results->items, results->count, result);
	return results;
}

struct location raw_argument(struct variables *variables, unsigned int index)
{
	return variables->is_go ? go_argument_word(variables->inspection, &variables->go, index)
				: argument_word(variables->inspection, index);
}

struct location raw_result(struct variables *variables, unsigned int index)
{
	struct inspection *inspection = variables->inspection;
	const struct call_registers *registers = inspection->arch->call_registers;

	if (variables->is_go)
		return go_result_word(inspection, &variables->go, index);
	if (!registers || index >= sizeof(registers->results))
		return (struct location){ 0 };
	return location_of_value(&inspection->arena,
				 term_register(&inspection->arena, registers->results[index], 0));
}
