/* The parts of x86-64's struct arch. i386 shares those that start with x86_ alone. */
#pragma once

#include "probe/usdt/operand.h"
#include "symbol/code/machine_code.h"
#include "symbol/values/calling_convention.h"

#define X86_CALL_SIZE 5
#define X86_FIRST_X87 16 /* among the vectors */
#define X86_64_ARGUMENT_REGISTERS 6

unsigned int x86_register_named(const char *name, uint64_t *size);
u32 x86_vector_offset(unsigned int index);
void x86_take_perf_registers(const u64 *from, bool is_32_bit, struct user_registers *to);
bool x86_decode(const struct binary *binary, uint64_t address, struct instruction *instruction);
struct effect x86_effect_at(const struct binary *binary, uint64_t address);
struct probe_verdict x86_judge_probe(struct binary *binary, uint64_t address, bool keeps_vectors);
uint64_t x86_find_call(const u8 *code, struct code_range range, uint64_t target);
bool x86_find_jump_table(const struct binary *binary, const uint64_t *trail, size_t count,
			 struct jump_table *table);
struct code_range x86_stub_around(const struct binary *binary, const Elf64_Shdr *plt,
				  uint64_t address);
struct unwind_rule *x86_rule_from_code(const struct binary *binary, uint64_t address);
bool x86_micro_ops_at(const struct binary *binary, uint64_t address, struct micro_ops *out);
enum usdt_form x86_parse_usdt_operand(const char *text, struct usdt_operand *operand);

#define X86_MEMBERS                                                                             \
	.register_named = x86_register_named,                                                   \
	.register_names = "%ax %bx %cx %dx %si %di %bp %sp %r8-%r15 %ip %flags %xmm0-%xmm15",   \
	.result_register = "ax", .vector_offset = x86_vector_offset, .decode = x86_decode,      \
	.judge_probe = x86_judge_probe, .find_call = x86_find_call, .call_size = X86_CALL_SIZE, \
	.static_branch_sizes = 1 << 2 | 1 << 5, .stub_around = x86_stub_around,                 \
	.parse_usdt_operand = x86_parse_usdt_operand,                                           \
	.take_perf_registers = x86_take_perf_registers, .rule_from_code = x86_rule_from_code,   \
	.micro_ops_at = x86_micro_ops_at, .find_jump_table = x86_find_jump_table

uint64_t x86_64_find_main(const struct binary *binary);
extern const struct call_registers x86_64_call_registers;
struct location x86_64_place_argument(struct argument_places *places, const struct flat_type *type);
struct location x86_64_place_result(struct argument_places *places, const struct flat_type *type);
