#include "symbol/code/slots.h"

#include "base/memory.h"
#include "symbol/elf/relocations.h"

static bool is_at(const struct relocation *relocation, const void *slot)
{
	return relocation->address == *(const uint64_t *)slot;
}

uint64_t slot_value(struct binary *binary, uint64_t slot)
{
	struct relocation found;
	uint64_t stored = 0;

	if (find_relocation(binary, is_at, &slot, &found))
		return *found.name && found.symbol.st_shndx == SHN_UNDEF
			       ? 0
			       : found.symbol.st_value + found.addend;
	binary_read(binary, slot, &stored, binary_arch(binary)->word_size);
	return stored;
}

/* The first that the code loads, or 0. */
static uint64_t slot_loaded_in(struct binary *binary, struct code_range code)
{
	struct instruction next;
	uint64_t base = 0;

	for (uint64_t at = code.start; at < code.end && instruction_at(binary, at, &next);
	     at += next.length) {
		struct effect effect = binary_arch(binary)->effect_at(binary, at);

		if (effect.kind == EFFECT_BASE)
			base = effect.offset;
		else if (effect.kind == EFFECT_LOAD && (base || effect.base == PROGRAM_COUNTER))
			return base + effect.offset;
	}
	return 0;
}

static bool stub_around(struct binary *binary, uint64_t address, struct code_range *stub)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		GElf_Shdr plt = section_header(binary_elf(binary), names[i]);

		if (address - plt.sh_addr < plt.sh_size) {
			*stub = binary_arch(binary)->stub_around(binary, &plt, address);
			return true;
		}
	}
	return false;
}

uint64_t branch_destination(struct binary *binary, const struct instruction *branch)
{
	struct code_range code = { branch->address, branch->address + branch->length };

	if (branch->target && !stub_around(binary, branch->target, &code))
		return branch->target;
	code.start = branch->target ?: code.start;

	uint64_t slot = slot_loaded_in(binary, code);

	return slot ? slot_value(binary, slot) : 0;
}

const char *stub_target(struct binary *binary, uint64_t address, struct code_range *stub)
{
	uint64_t slot = stub_around(binary, address, stub) ? slot_loaded_in(binary, *stub) : 0;
	struct relocation found;

	if (!slot || !find_relocation(binary, is_at, &slot, &found))
		return NULL;

	size_t count = 0;
	const struct symbol *symbols = *found.name ? NULL : binary_symbols(binary, &count),
			    *best = NULL;

	/* An IFUNC's slot has its resolver, which has a name of its own too. */
	for (const struct symbol *symbol = symbols; count--; symbol++) {
		if (symbol->address == (uint64_t)found.addend && symbol->type == STT_GNU_IFUNC &&
		    (!best || symbol_compare_aliases(symbol, best) < 0))
			best = symbol;
	}
	return best ? best->name : *found.name ? found.name : NULL;
}
