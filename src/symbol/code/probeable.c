#include "symbol/code/probeable.h"

#include <string.h>

#include "symbol/code/arm64_code.h"
#include "symbol/code/machine_code.h"

#define SKIP_LIMIT 8

static bool is_among(uint8_t byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

static bool has_refused_prefix(const ZydisDecodedInstruction *decoded)
{
	for (int i = 0; i < decoded->raw.prefix_count; i++) {
		/* lock, and the segments that mean nothing in 64-bit code */
		if (is_among(decoded->raw.prefixes[i].value, "\xf0\x26\x2e\x36\x3e"))
			return true;
	}
	return false;
}

/* Ports, interrupts and hlt. */
static bool is_refused_opcode(uint8_t opcode)
{
	return is_among(opcode, "\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef"
				"\xcc\xcd\xce\xcf\xf1\xf4\xfa\xfb");
}

/* The kernel reads an AVX opcode as the one-byte instruction of the same number. */
static bool is_misread_opcode(uint8_t opcode)
{
	bool invalid = is_among(opcode, "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x62"
					"\x82\x9a\xd4\xd5\xd6\xea");
	bool emulated = (opcode & 0xf0) == 0x70 || is_among(opcode, "\x0f\x90\xe8\xe9\xeb");
	bool fixed_up = is_among(opcode, "\x9d\xc2\xc3\xca\xcb\xff");

	return invalid || emulated || fixed_up || is_refused_opcode(opcode);
}

static bool is_probeable(const struct full_instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	if (has_refused_prefix(decoded))
		return false;
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return !is_misread_opcode(decoded->opcode);
	return decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT ||
	       !is_refused_opcode(decoded->opcode);
}

/* Newer kernels turn a long nop into a call, which overwrites the red zone. */
static bool becomes_call(const struct full_instruction *instruction)
{
	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP &&
	       instruction->decoded.length == 5;
}

static bool can_be_skipped(const struct full_instruction *instruction, bool keeps_vectors)
{
	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
	    instruction->decoded.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER)
		return true;
	if (keeps_vectors || instruction->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return false;
	for (int i = 0; i < instruction->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			return false;

		ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);

		if (class == ZYDIS_REGCLASS_GPR32 || class == ZYDIS_REGCLASS_GPR64)
			return false;
	}
	return true;
}

static bool may_be_jumped_to(struct binary *binary, uint64_t address)
{
	struct code_range range;

	return !code_range_at(binary, address, &range) || range.start == address ||
	       next_jump_to(binary, address, &(struct full_instruction){ 0 });
}

static bool starts_function(struct binary *binary, uint64_t address)
{
	struct code_range range;

	return code_range_at(binary, address, &range) && range.start == address;
}

static uint64_t probeable_arm64_address(struct binary *binary, uint64_t address)
{
	for (; arm64_refusal(binary, address); address += ARM64_INSTRUCTION_SIZE) {
		if (!arm64_is_hint(arm64_word_at(binary, address)) ||
		    may_be_jumped_to(binary, address + ARM64_INSTRUCTION_SIZE))
			return 0;
	}
	return address;
}

uint64_t probeable_address(struct binary *binary, uint64_t address, bool keeps_vectors)
{
	struct full_instruction instruction;

	if (binary_is_arm64(binary))
		return probeable_arm64_address(binary, address);
	for (int i = 0; i < SKIP_LIMIT && instruction_at(binary, address, &instruction); i++) {
		if (is_probeable(&instruction) &&
		    (!becomes_call(&instruction) || starts_function(binary, address)))
			return address;
		if (!can_be_skipped(&instruction, keeps_vectors) ||
		    may_be_jumped_to(binary, instruction.next))
			break;
		address = instruction.next;
	}
	return 0;
}

const char *instruction_name_at(const struct binary *binary, uint64_t address)
{
	struct full_instruction instruction;

	if (binary_is_arm64(binary))
		return arm64_refusal(binary, address) ?: "branch";
	return instruction_at(binary, address, &instruction)
		       ? ZydisMnemonicGetString(instruction.decoded.mnemonic)
		       : "invalid";
}
