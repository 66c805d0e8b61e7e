/* For the files that decode with Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "symbol/code/machine_code.h"

struct x86_instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode_fully(const struct binary *binary, uint64_t address, struct x86_instruction *code);
struct instruction x86_summarise(const ZydisDecodedInstruction *decoded, uint64_t address);
