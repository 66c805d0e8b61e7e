#include "symbol/code/ifunc.h"

#include "base/memory.h"
#include "symbol/code/machine_code.h"
#include "symbol/code/slots.h"

#define DEPTH_LIMIT 3 /* of the resolver's helpers */
#define TABLE_LIMIT 64

struct search {
	struct binary *binary;
	struct implementations found;
};

/* An address may take two instructions: one for a page or the GOT, and one for the rest. */
struct bases {
	uint64_t addresses[NO_REGISTER + 1];
	register_set overwritten; /* since the last jump, after which another path goes on */
};

static bool add_candidate(struct search *search, uint64_t address)
{
	if (!binary_has_code_at(search->binary, address) ||
	    !function_size_at(search->binary, address))
		return false;
	for (size_t i = 0; i < search->found.count; i++) {
		if (search->found.addresses[i] == address)
			return true;
	}
	APPEND(search->found.addresses, search->found.count, address);
	return true;
}

static void add_table(struct search *search, uint64_t address)
{
	for (uint64_t i = 0; i < TABLE_LIMIT; i++) {
		if (!add_candidate(
			    search,
			    slot_value(search->binary,
				       address + i * binary_arch(search->binary)->word_size)))
			return;
	}
}

static void consider(struct search *search, struct bases *bases, struct effect effect)
{
	bool is_fixed = binary_header(search->binary)->e_type == ET_EXEC;
	uint64_t base =
		bases->overwritten & REGISTER_BIT(effect.base) ? 0 : bases->addresses[effect.base];
	uint64_t address = base + effect.offset;
	bool is_exact = base || effect.base == PROGRAM_COUNTER;

	if (is_fixed)
		add_candidate(search, effect.immediate);
	if (effect.kind == EFFECT_BASE) {
		bases->addresses[effect.target] = effect.offset;
		bases->overwritten &= ~REGISTER_BIT(effect.target);
	} else if (effect.kind == EFFECT_LOAD && is_exact && !effect.is_indexed) {
		add_candidate(search, slot_value(search->binary, address));
	} else if (effect.kind && (is_exact || is_fixed) && !add_candidate(search, address)) {
		add_table(search, address);
	}
	if (effect.kind == EFFECT_LOAD)
		bases->overwritten |= REGISTER_BIT(effect.target);
}

static void search_function(struct search *search, uint64_t address, int depth)
{
	struct code_range range = { address, address + function_size_at(search->binary, address) };
	struct instruction instruction;
	struct bases bases = { 0 };

	for (uint64_t at = address;
	     at < range.end && instruction_at(search->binary, at, &instruction);
	     at += instruction.length) {
		if (instruction.target) {
			if (!range_holds(range, instruction.target) && depth < DEPTH_LIMIT &&
			    (instruction_jumps(&instruction) || !search->found.count))
				search_function(search, instruction.target, depth + 1);
		} else if (instruction.control == CONTROL_CALL) {
			search->found.incomplete |= !depth;
		} else {
			struct effect effect =
				binary_arch(search->binary)->effect_at(search->binary, at);

			search->found.incomplete |= !depth && effect.may_load_vdso;
			consider(search, &bases, effect);
		}
		if (instruction.control >= CONTROL_JUMP)
			bases.overwritten = 0;
	}
}

struct implementations ifunc_implementations(struct binary *binary, uint64_t resolver)
{
	struct search search = { binary };

	search_function(&search, resolver, 0);
	return search.found;
}
