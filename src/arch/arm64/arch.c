#include <string.h>

#include "arch/arm64/arm64.h"
#include "base/memory.h"
#include "probe/syntax/spec_words.h"

#define DWARF_V0 64

static unsigned int register_of_dwarf(uint64_t number)
{
	if (number <= ARM64_SP)
		return arm64_general_register(number);
	return number - DWARF_V0 < 32 ? FIRST_VECTOR + number - DWARF_V0 : NO_REGISTER;
}

static unsigned int register_named(const char *name, uint64_t *size)
{
	static const struct {
		const char *name;
		unsigned int number;
	} names[] = { { "fp", FRAME_POINTER },
		      { "lr", POINT_X0 + ARM64_LR },
		      { "sp", STACK_POINTER },
		      { "pc", PROGRAM_COUNTER },
		      { "pstate", POINT_FLAGS } };
	uint64_t number;

	*size = name[0] == 'w' ? 4 : 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i].name))
			return names[i].number;
	}
	if (parse_numbered(name, "x", 30, &number) || parse_numbered(name, "w", 30, &number))
		return arm64_general_register(number);
	return parse_numbered(name, "v", 31, &number) ? FIRST_VECTOR + number : NO_REGISTER;
}

static u32 vector_offset(unsigned int index)
{
	return index * 16;
}

static void load_registers(const struct user_registers *from, uint64_t *to)
{
	memcpy(to, from->x, sizeof(from->x));
	to[ARM64_SP] = from->sp;
}

/* They are numbered as in DWARF. Those of a 32-bit program are left at 0, which cuts its stack. */
static void take_perf_registers(const u64 *from, bool is_32_bit, struct user_registers *to)
{
	if (is_32_bit)
		return complete_arm64_registers(to, 0, to->ip);
	memcpy(to->x, from, sizeof(to->x));
	complete_arm64_registers(to, from[ARM64_SP], from[ARM64_PC]);
}

const struct arch arch_arm64 = {
	.uname = "@(aarch64|arm64)",
	.elf_machine = EM_AARCH64,
	.abi = ABI_ARM64,
	.word_size = 8,
	.library_folder = "/lib/aarch64-linux-gnu",
	.has_mapping_symbols = true,
	.long_double_is_quad = true,
	.register_of_dwarf = register_of_dwarf,
	.register_named = register_named,
	.register_names = "%x0-%x30 %w0-%w30 %fp %lr %sp %pc %pstate %v0-%v31",
	.result_register = "x0",
	.preserved_registers =
		0x3ffULL << (POINT_X0 + 19) | 1 << FRAME_POINTER | 1 << PROGRAM_COUNTER,
	.vector_offset = vector_offset,
	.saves_thread_pointer_with_vectors = true,
	.decode = arm64_decode,
	.effect_at = arm64_effect_at,
	.judge_probe = arm64_judge_probe,
	.find_call = arm64_find_call,
	.find_jump_table = arm64_find_jump_table,
	.call_size = ARM64_INSTRUCTION_SIZE,
	.static_branch_sizes = 1 << ARM64_INSTRUCTION_SIZE,
	.has_return_probes = true,
	.parse_usdt_operand = arm64_parse_usdt_operand,
	.stub_around = arm64_stub_around,
	.address_relocation = R_AARCH64_GLOB_DAT,
	.thread_offset_relocation = R_AARCH64_TLS_TPREL,
	.thread_module_relocation = R_AARCH64_TLS_DTPMOD,
	.thread_control_size = 16,
	.place_argument = arm64_place_argument,
	.place_result = arm64_place_result,
	.argument_register_count = ARM64_ARGUMENT_REGISTERS,
	.call_registers = &arm64_call_registers,
	.dwarf_stack_pointer = ARM64_SP,
	.dwarf_frame_pointer = ARM64_FP,
	.dwarf_return_address = ARM64_LR,
	.dwarf_preserved = 0x7ff << 19,
	.has_link_register = true,
	.signature_bits = ~0ULL << 48,
	.code_segment = ARM64_CODE_SEGMENT,
	.load_registers = load_registers,
	.take_perf_registers = take_perf_registers,
	.rule_from_code = arm64_rule_from_code,
	.micro_ops_at = arm64_micro_ops_at,
};
