#include "symbol/unwind/function_bounds.h"

#include <string.h>

#include "symbol/unwind/micro_ops.h"

/* Old linkers give a library the start of its text for an entry point. */
bool starts_program(const struct code_index *index, uint64_t address)
{
	const GElf_Ehdr *header = binary_header(index->binary);

	return address == header->e_entry &&
	       (header->e_type == ET_EXEC || address != index->range.start ||
		segment_of_type(index->binary, PT_INTERP, &(GElf_Phdr){ 0 }));
}

/* A compiler's part of a function, such as main.cold, is entered with that function's frame. */
bool starts_function(const struct code_index *index, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(index->binary, address);

	return code_marks(index, address) & CODE_CALLED ||
	       (symbol && symbol->address == address && symbol_is_function(symbol) &&
		!strstr(symbol->name, ".cold"));
}

static bool share_symbol(const struct code_index *index, uint64_t a, uint64_t b)
{
	const struct symbol *symbol = binary_symbol_at(index->binary, a);

	return symbol && b - symbol->address < symbol->size;
}

bool has_symbol(const struct code_index *index, uint64_t address)
{
	return share_symbol(index, address, address);
}

bool ends_function(const struct code_index *index, const struct instruction *last)
{
	return starts_function(index, end_of(last)) ||
	       (has_symbol(index, last->address) &&
		!share_symbol(index, last->address, end_of(last)));
}

bool starts_loop(const struct code_index *index, uint64_t address)
{
	uint64_t first, last = 0;
	struct micro_ops step;

	while (!(first = code_jump_to(index, address, 0))) {
		if (!binary_arch(index->binary)->micro_ops_at(index->binary, address, &step) ||
		    !step.instruction.is_nop)
			return false;
		address = end_of(&step.instruction);
	}
	for (size_t i = 0; code_jump_to(index, address, i); i++)
		last = code_jump_to(index, address, i);
	if (first < address || last - address > FUNCTION_REACH)
		return false;
	for (; address <= last; address++) {
		if (code_marks(index, address) && starts_function(index, address))
			return false;
	}
	return true;
}

bool may_be_untaken(const struct code_index *index, const struct instruction *branch)
{
	uint64_t target = after_padding(index->binary, branch->target);

	return branch->control == CONTROL_BRANCH &&
	       (branch->target - branch->address + FUNCTION_REACH > 2 * FUNCTION_REACH ||
		code_marks(index, target) & CODE_POINTED_TO || starts_function(index, target) ||
		(has_symbol(index, branch->address) &&
		 !share_symbol(index, branch->address, branch->target)));
}

bool only_call_leads_on(const struct code_index *index, const struct instruction *call)
{
	struct micro_ops next;

	return (code_marks(index, end_of(call)) & ~CODE_HAS_CASES) == CODE_INSTRUCTION &&
	       binary_arch(index->binary)->micro_ops_at(index->binary, end_of(call), &next) &&
	       next.instruction.control != CONTROL_PADDING;
}
