/* Decodes a binary's machine code, and finds where its functions end. */
#pragma once

#include <Zydis/Zydis.h>

#include "symbol/elf/binary.h"

struct full_instruction {
	uint64_t address;
	uint64_t next;
	uint64_t target; /* of a direct jump or call, or 0 */
	int condition;	 /* a jump's, as in struct back_jump; -1 for an unusual one */
	bool jumps;
	bool calls;
	bool returns;
	bool is_nop;
	bool goes_on; /* to the next, if it is the last of its function */

	/* Zeroed for arm64; see symbol/code/arm64_code.h. */
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct code_range {
	uint64_t start;
	uint64_t end;
};

bool instruction_at(const struct binary *binary, uint64_t address,
		    struct full_instruction *instruction);

static inline bool range_holds(struct code_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* The function, or the part of one, around an address: from its symbol or its unwinding entry. */
bool code_range_at(struct binary *binary, uint64_t address, struct code_range *range);

/* Finds the next direct jump to an address within its function. `*jump` starts zeroed. */
bool next_jump_to(struct binary *binary, uint64_t address, struct full_instruction *jump);

/* The first instruction from an address on that is no nop. */
uint64_t after_padding(const struct binary *binary, uint64_t address);

bool address_is_code(const struct binary *binary, uint64_t address);

/* The first program header of a type. */
bool segment_of_type(const struct binary *binary, uint32_t type, GElf_Phdr *segment);
