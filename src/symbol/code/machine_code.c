#include "symbol/code/machine_code.h"

#include <dwarf.h>
#include <string.h>

#include "symbol/code/arm64_code.h"
#include "symbol/places/site.h"

/* .eh_frame_hdr, in the encodings that every linker uses. */
struct frame_index {
	uint8_t version;
	uint8_t pointer_encoding;
	uint8_t count_encoding;
	uint8_t table_encoding;
	int32_t frames;
	uint32_t count;
};

struct frame_index_entry {
	int32_t start;
	int32_t description;
};

struct frame_description {
	uint32_t length;
	uint32_t common;
	int32_t start; /* counted from this member */
	uint32_t size;
};

static bool goes_on(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_CALL: /* the last one does not return */
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
		return false;
	default:
		return true;
	}
}

static void describe_x86(struct full_instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const ZydisDecodedOperand *operand = &instruction->operands[0];
	bool always = decoded->meta.category == ZYDIS_CATEGORY_UNCOND_BR;
	bool direct = decoded->operand_count_visible &&
		      operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
	uint8_t family = decoded->opcode & 0xf0;

	instruction->target = direct ? instruction->next + operand->imm.value.u : 0;
	instruction->condition = always				    ? JUMP_ALWAYS
				 : family == 0x70 || family == 0x80 ? decoded->opcode & 0xf
								    : -1;
	instruction->jumps = always || decoded->meta.category == ZYDIS_CATEGORY_COND_BR;
	instruction->calls = decoded->meta.category == ZYDIS_CATEGORY_CALL;
	instruction->returns = decoded->mnemonic == ZYDIS_MNEMONIC_RET;
	instruction->is_nop = decoded->mnemonic == ZYDIS_MNEMONIC_NOP;
	instruction->goes_on = goes_on(decoded->mnemonic);
}

static bool arm64_instruction_at(const struct binary *binary, uint64_t address,
				 struct full_instruction *instruction)
{
	uint32_t word = arm64_word_at(binary, address);
	struct instruction summary = arm64_summarise(word, address);

	*instruction = (struct full_instruction){
		address,
		address + summary.length,
		summary.target,
		summary.control == CONTROL_INDIRECT ? JUMP_ALWAYS : summary.condition,
		.jumps = summary.control >= CONTROL_BRANCH && summary.control != CONTROL_STOP,
		.calls = summary.control == CONTROL_CALL,
		.returns = arm64_returns(word),
		.is_nop = word == ARM64_NOP,
		.goes_on = summary.control == CONTROL_BRANCH ||
			   (summary.control == CONTROL_NEXT && word != ARM64_SYSTEM_CALL),
	};
	return address % ARM64_INSTRUCTION_SIZE == 0 &&
	       binary_bytes(binary, address, &(size_t){ 0 });
}

bool instruction_at(const struct binary *binary, uint64_t address,
		    struct full_instruction *instruction)
{
	if (binary_is_arm64(binary))
		return arm64_instruction_at(binary, address, instruction);

	bool wide = binary_header(binary)->e_machine == EM_X86_64;
	ZydisDecoder decoder;
	size_t size;
	const uint8_t *bytes = binary_bytes(binary, address, &size);

	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!bytes || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			      &decoder, bytes, size, &instruction->decoded, instruction->operands)))
		return false;
	instruction->address = address;
	instruction->next = address + instruction->decoded.length;
	describe_x86(instruction);
	return true;
}

static bool next_segment(const struct binary *binary, uint32_t type, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(binary_elf(binary), (*index)++, segment)) {
		if (segment->p_type == type)
			return true;
	}
	return false;
}

bool segment_of_type(const struct binary *binary, uint32_t type, GElf_Phdr *segment)
{
	return next_segment(binary, type, &(int){ 0 }, segment);
}

bool address_is_code(const struct binary *binary, uint64_t address)
{
	GElf_Phdr segment;

	for (int index = 0; next_segment(binary, PT_LOAD, &index, &segment);) {
		if (segment.p_flags & PF_X && address - segment.p_vaddr < segment.p_filesz)
			return true;
	}
	return false;
}

static bool read_at(const struct binary *binary, uint64_t address, void *into, size_t size)
{
	size_t available;
	const uint8_t *bytes = binary_bytes(binary, address, &available);

	if (!bytes || available < size)
		return false;
	memcpy(into, bytes, size);
	return true;
}

static bool unwinding_range_at(const struct binary *binary, uint64_t address,
			       struct code_range *range)
{
	struct frame_index_entry entry, found = { 0 };
	struct frame_description description;
	struct frame_index index;
	GElf_Phdr segment;

	if (!segment_of_type(binary, PT_GNU_EH_FRAME, &segment) ||
	    !read_at(binary, segment.p_vaddr, &index, sizeof(index)) ||
	    index.count_encoding != DW_EH_PE_udata4 ||
	    index.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;

	uint64_t base = segment.p_vaddr;

	for (uint64_t low = 0, high = index.count; low < high;) {
		uint64_t middle = (low + high) / 2;

		if (!read_at(binary, base + sizeof(index) + middle * sizeof(entry), &entry,
			     sizeof(entry)))
			return false;
		if (base + entry.start > address) {
			high = middle;
		} else {
			found = entry;
			low = middle + 1;
		}
	}
	if (!read_at(binary, base + found.description, &description, sizeof(description)))
		return false;
	range->start = base + found.description + offsetof(struct frame_description, start) +
		       description.start;
	range->end = range->start + description.size;
	return range->start == base + found.start && range_holds(*range, address);
}

bool code_range_at(struct binary *binary, uint64_t address, struct code_range *range)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);

	if (symbol) {
		*range = (struct code_range){ symbol->address, symbol->address + symbol->size };
		if (range_holds(*range, address))
			return true;
	}
	return unwinding_range_at(binary, address, range);
}

bool next_jump_to(struct binary *binary, uint64_t address, struct full_instruction *jump)
{
	struct code_range range;

	if (!code_range_at(binary, address, &range))
		return false;
	for (uint64_t at = jump->next ?: range.start;
	     at < range.end && instruction_at(binary, at, jump); at = jump->next) {
		if (jump->jumps && jump->target == address)
			return true;
	}
	return false;
}

uint64_t after_padding(const struct binary *binary, uint64_t address)
{
	struct full_instruction instruction;

	while (instruction_at(binary, address, &instruction) && instruction.is_nop)
		address = instruction.next;
	return address;
}
