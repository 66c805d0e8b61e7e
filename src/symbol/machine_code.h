/* Decodes a binary's machine code, and finds where its functions end. */
#pragma once

#include <Zydis/Zydis.h>

#include "symbol/binary.h"

struct full_instruction {
	uint64_t address;
	uint64_t next;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct code_range {
	uint64_t start;
	uint64_t end;
};

bool instruction_at(const struct binary *binary, uint64_t address,
		    struct full_instruction *instruction);

static inline bool instruction_is(const struct full_instruction *instruction,
				  ZydisInstructionCategory category)
{
	return instruction->decoded.meta.category == category;
}

static inline bool instruction_jumps(const struct full_instruction *instruction)
{
	return instruction_is(instruction, ZYDIS_CATEGORY_COND_BR) ||
	       instruction_is(instruction, ZYDIS_CATEGORY_UNCOND_BR);
}

/* Where a direct jump or call goes; 0 for any other instruction. */
uint64_t instruction_target(const struct full_instruction *instruction);

static inline bool range_holds(struct code_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* The function, or the part of one, around an address: from its symbol or its unwinding entry. */
bool code_range_at(struct binary *binary, uint64_t address, struct code_range *range);

/* A jump's condition, as in struct back_jump; -1 for one that does not depend on the flags alone.
 */
int jump_condition(const struct full_instruction *jump);

/* Finds the next direct jump to an address within its function. `*jump` starts zeroed. */
bool next_jump_to(struct binary *binary, uint64_t address, struct full_instruction *jump);

/* The first instruction from an address on that is no nop. */
uint64_t after_padding(const struct binary *binary, uint64_t address);

bool address_is_code(const struct binary *binary, uint64_t address);

/* The first program header of a type. */
bool segment_of_type(const struct binary *binary, uint32_t type, GElf_Phdr *segment);
