/* The parts of arm64's struct arch. */
#pragma once

#include "probe/usdt/operand.h"
#include "symbol/code/machine_code.h"
#include "symbol/unwind/unwind.h"
#include "symbol/values/calling_convention.h"

#define ARM64_INSTRUCTION_SIZE 4
#define ARM64_ARGUMENT_REGISTERS 8

/* Numbered as in instructions and in DWARF. */
enum {
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	ARM64_PC,
};

static inline unsigned int arm64_general_register(unsigned int number)
{
	return number == ARM64_FP   ? FRAME_POINTER
	       : number == ARM64_SP ? STACK_POINTER
				    : POINT_X0 + number;
}

bool arm64_decode(const struct binary *binary, uint64_t address, struct instruction *instruction);
struct effect arm64_effect_at(const struct binary *binary, uint64_t address);
struct probe_verdict arm64_judge_probe(struct binary *binary, uint64_t address, bool keeps_vectors);
uint64_t arm64_find_call(const u8 *code, struct code_range range, uint64_t target);
bool arm64_find_jump_table(const struct binary *binary, const uint64_t *trail, size_t count,
			   struct jump_table *table);
struct code_range arm64_stub_around(const struct binary *binary, const Elf64_Shdr *plt,
				    uint64_t address);
struct unwind_rule *arm64_rule_from_code(const struct binary *binary, uint64_t address);
bool arm64_micro_ops_at(const struct binary *binary, uint64_t address, struct micro_ops *out);
enum usdt_form arm64_parse_usdt_operand(const char *text, struct usdt_operand *operand);
extern const struct call_registers arm64_call_registers;
struct location arm64_place_argument(struct argument_places *places, const struct flat_type *type);
struct location arm64_place_result(struct argument_places *places, const struct flat_type *type);
