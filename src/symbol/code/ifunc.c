#include "symbol/code/ifunc.h"

#include "base/memory.h"
#include "symbol/code/arm64_code.h"
#include "symbol/code/machine_code.h"
#include "symbol/code/slots.h"

#define DEPTH_LIMIT 3 /* of the resolver's helpers */
#define TABLE_LIMIT 64

struct search {
	struct binary *binary;
	struct implementations found;
};

static bool add_candidate(struct search *search, uint64_t address)
{
	struct code_range range;

	if (!address_is_code(search->binary, address) ||
	    !code_range_at(search->binary, address, &range) || range.start != address)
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
		if (!add_candidate(search,
				   slot_value(search->binary, address + i * sizeof(uint64_t))))
			return;
	}
}

static void consider_operand(struct search *search, const struct full_instruction *instruction,
			     const ZydisDecodedOperand *operand)
{
	bool fixed = binary_header(search->binary)->e_type == ET_EXEC;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && fixed)
		add_candidate(search, operand->imm.value.u);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return;

	bool relative = operand->mem.base == ZYDIS_REGISTER_RIP;
	uint64_t address = operand->mem.disp.value + (relative ? instruction->next : 0);

	if (!relative && !fixed)
		return;
	if (relative && instruction->decoded.mnemonic != ZYDIS_MNEMONIC_LEA)
		add_candidate(search, slot_value(search->binary, address));
	else if (!add_candidate(search, address))
		add_table(search, address);
}

/* Newer versions of glibc keep the vDSO's functions in a struct of the dynamic linker. */
static bool loads_pointer_member(const struct full_instruction *instruction)
{
	const ZydisDecodedOperand *source = &instruction->operands[1];

	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->size == 64 &&
	       ZydisRegisterGetClass(source->mem.base) == ZYDIS_REGCLASS_GPR64 &&
	       source->mem.base != ZYDIS_REGISTER_RSP && source->mem.base != ZYDIS_REGISTER_RBP &&
	       source->mem.index == ZYDIS_REGISTER_NONE && source->mem.disp.value;
}

/* An address takes two instructions: one for its page, which is kept in `pages`, and one for the
 * rest. */
static void consider_arm64(struct search *search, uint64_t at, uint64_t pages[ARM64_PC])
{
	struct arm64_effect effect = arm64_effect_of(arm64_word_at(search->binary, at), at);
	uint64_t page = pages[effect.base], address = page + effect.offset;

	if (effect.kind == ARM64_PAGE)
		pages[effect.target] = effect.offset;
	else if (effect.kind == ARM64_ADDRESS)
		add_candidate(search, effect.offset);
	else if (page && effect.kind == ARM64_LOAD)
		add_candidate(search, slot_value(search->binary, address));
	else if (page && effect.kind == ARM64_ADD && !add_candidate(search, address))
		add_table(search, address);
}

static void search_function(struct search *search, uint64_t address, int depth)
{
	uint64_t pages[ARM64_PC] = { 0 };
	struct full_instruction instruction;
	struct code_range range;

	if (!code_range_at(search->binary, address, &range) || range.start != address)
		return;
	for (uint64_t at = address; at < range.end; at = instruction.next) {
		if (!instruction_at(search->binary, at, &instruction))
			return;

		uint64_t target = instruction.target;

		if (target) {
			if (!range_holds(range, target) && depth < DEPTH_LIMIT &&
			    (instruction.jumps || !search->found.count))
				search_function(search, target, depth + 1);
		} else if (instruction.calls) {
			search->found.incomplete |= !depth;
		} else if (binary_is_arm64(search->binary)) {
			consider_arm64(search, at, pages);
		} else {
			search->found.incomplete |= !depth && loads_pointer_member(&instruction);
			for (int i = 0; i < instruction.decoded.operand_count_visible; i++)
				consider_operand(search, &instruction, &instruction.operands[i]);
		}
	}
}

struct implementations ifunc_implementations(struct binary *binary, uint64_t resolver)
{
	struct search search = { binary };

	search_function(&search, resolver, 0);
	return search.found;
}
