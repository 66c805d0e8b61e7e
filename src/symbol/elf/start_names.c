#include "symbol/elf/start_names.h"

#include "symbol/code/machine_code.h"

#define START_INSTRUCTION_LIMIT 16

/* The address that an instruction puts in %rdi, or 0. */
static uint64_t first_argument_of(const struct full_instruction *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0],
				  *from = &instruction->operands[1];
	ZydisMnemonic mnemonic = instruction->decoded.mnemonic;

	if (to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    (to->reg.value != ZYDIS_REGISTER_RDI && to->reg.value != ZYDIS_REGISTER_EDI))
		return 0;
	if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.base == ZYDIS_REGISTER_RIP)
		return instruction->next + from->mem.disp.value;
	return mnemonic == ZYDIS_MNEMONIC_MOV && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
		       ? from->imm.value.u
		       : 0;
}

/* glibc's start-up code ends in that, a call, and hlt. */
static uint64_t find_main(struct binary *binary, uint64_t address)
{
	struct full_instruction instruction;
	uint64_t argument = 0;

	for (int i = 0;
	     i < START_INSTRUCTION_LIMIT && instruction_at(binary, address, &instruction); i++) {
		address = instruction.next;
		if (!instruction.calls) {
			argument = first_argument_of(&instruction);
			continue;
		}
		return instruction_at(binary, address, &instruction) &&
				       instruction.decoded.mnemonic == ZYDIS_MNEMONIC_HLT
			       ? argument
			       : 0;
	}
	return 0;
}

static struct symbol function_at(struct binary *binary, uint64_t address, const char *name)
{
	struct code_range range;
	bool found = code_range_at(binary, address, &range) && range.start == address;

	return (struct symbol){ name, address, found ? range.end - address : 0, STT_FUNC,
				STB_GLOBAL };
}

const struct symbol *start_name_at(struct start_names *names, struct binary *binary,
				   uint64_t address)
{
	const GElf_Ehdr *header = binary_header(binary);

	if (!names->searched && header->e_machine == EM_X86_64 && header->e_entry) {
		uint64_t main_address = find_main(binary, header->e_entry);

		if (main_address) {
			names->start = function_at(binary, header->e_entry, "_start");
			names->main = function_at(binary, main_address, "main");
		}
	}
	names->searched = true;
	if (address - names->start.address < names->start.size)
		return &names->start;
	return address - names->main.address < names->main.size ? &names->main : NULL;
}
