/* What instructions of 64 and of 32 bits do to a frame, and the code that ends a signal's handler.
 */
#include <string.h>

#include "arch/x86_64/x86.h"
#include "arch/x86_64/zydis.h"
#include "base/memory.h"
#include "symbol/unwind/micro_ops.h"
#include "symbol/unwind/unwind.h"

#define CONDITION_EQUAL 4
#define CONDITION_UNEQUAL 5

/* Of the register that it is a part of; NO_OPERAND unless that is a general one. */
static uint8_t number_of(const struct arch *arch, ZydisRegister name)
{
	static const u8 wide_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	unsigned int id = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
			  ZYDIS_REGISTER_RAX;

	if (id > ZYDIS_REGISTER_R15 - ZYDIS_REGISTER_RAX)
		return NO_OPERAND;
	return arch->word_size == 8 && id < ARRAY_SIZE(wide_numbers) ? wide_numbers[id] : id;
}

static uint8_t whole_register(const struct arch *arch, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == arch->word_size * 8
		       ? number_of(arch, operand->reg.value)
		       : NO_OPERAND;
}

/* Of a word at a fixed distance from a register. */
static uint8_t base_register(const struct arch *arch, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->size != arch->word_size * 8 ||
	    memory->index || memory->segment == ZYDIS_REGISTER_FS ||
	    memory->segment == ZYDIS_REGISTER_GS)
		return NO_OPERAND;
	return number_of(arch, memory->base);
}

static void add_push(const struct arch *arch, struct micro_ops *out, uint8_t value)
{
	uint8_t stack = arch->dwarf_stack_pointer;

	add_micro_op(out, MICRO_STORE, value, stack, -arch->word_size);
	add_micro_op(out, MICRO_ADD, stack, stack, -arch->word_size);
}

static void add_pop(const struct arch *arch, struct micro_ops *out, uint8_t target)
{
	uint8_t stack = arch->dwarf_stack_pointer;

	add_micro_op(out, MICRO_LOAD, TEMPORARY_REGISTER, stack, 0);
	add_micro_op(out, MICRO_ADD, stack, stack, arch->word_size);
	if (target != NO_OPERAND)
		add_micro_op(out, MICRO_ADD, target, TEMPORARY_REGISTER, 0);
}

static void add_move(const struct arch *arch, struct micro_ops *out, const ZydisDecodedOperand *to,
		     const ZydisDecodedOperand *from)
{
	uint8_t target = whole_register(arch, to), source = whole_register(arch, from);

	if (base_register(arch, to) != NO_OPERAND)
		add_micro_op(out, MICRO_STORE, source, base_register(arch, to), to->mem.disp.value);
	else if (target != NO_OPERAND && source != NO_OPERAND)
		add_micro_op(out, MICRO_ADD, target, source, 0);
	else if (target != NO_OPERAND && base_register(arch, from) != NO_OPERAND)
		add_micro_op(out, from->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? MICRO_ADD : MICRO_LOAD,
			     target, base_register(arch, from), from->mem.disp.value);
}

static void add_comparison(const struct arch *arch, struct micro_ops *out, uint8_t a, uint8_t b)
{
	if (a == arch->dwarf_stack_pointer || b == arch->dwarf_stack_pointer)
		add_micro_op(out, MICRO_COMPARE_WITH_STACK, a == arch->dwarf_stack_pointer ? b : a,
			     NO_OPERAND, 0);
}

/* Adds nothing for an instruction that has no bearing on a frame. */
static void translate(const struct arch *arch, const struct x86_instruction *code,
		      struct micro_ops *out)
{
	const ZydisDecodedOperand *first = &code->operands[0], *second = &code->operands[1];
	uint8_t target = whole_register(arch, first);

	switch (code->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		if (base_register(arch, first) != NO_OPERAND)
			add_micro_op(out, MICRO_LOAD, target = TEMPORARY_REGISTER,
				     base_register(arch, first), first->mem.disp.value);
		return add_push(arch, out, target);
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return add_push(arch, out, NO_OPERAND);
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		return add_pop(arch, out,
			       first->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT ? target
										      : NO_OPERAND);
	case ZYDIS_MNEMONIC_LEAVE:
		add_micro_op(out, MICRO_ADD, arch->dwarf_stack_pointer, arch->dwarf_frame_pointer,
			     0);
		return add_pop(arch, out, arch->dwarf_frame_pointer);
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_LEA:
		return add_move(arch, out, first, second);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (target != NO_OPERAND && second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			add_micro_op(out, MICRO_ADD, target, target,
				     code->decoded.mnemonic == ZYDIS_MNEMONIC_ADD
					     ? second->imm.value.s
					     : -second->imm.value.s);
		return;
	case ZYDIS_MNEMONIC_CMP:
		return add_comparison(arch, out, target, whole_register(arch, second));
	default:
		return;
	}
}

static uint32_t written_registers(const struct arch *arch, const struct x86_instruction *code)
{
	uint32_t written = 0;

	for (size_t i = 0; i < code->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &code->operands[i];
		uint8_t number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
					 ? number_of(arch, operand->reg.value)
					 : NO_OPERAND;

		if (number < TEMPORARY_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			written |= 1U << number;
	}
	return written;
}

/* Assemblers pad 32-bit code by moving a register to itself. */
static bool is_filler(const struct arch *arch, const struct x86_instruction *code)
{
	const ZydisDecodedOperand *to = &code->operands[0], *from = &code->operands[1];

	if (code->decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
		return !from->mem.disp.value && whole_register(arch, to) != NO_OPERAND &&
		       whole_register(arch, to) == base_register(arch, from);
	return code->decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       whole_register(arch, to) != NO_OPERAND &&
	       whole_register(arch, to) == whole_register(arch, from);
}

/* gcc's 32-bit code learns its own address from: mov (%esp), REGISTER; ret. Returns the register's
 * bit, or 0. */
static uint32_t set_by_thunk(const struct binary *binary, uint64_t target)
{
	uint32_t code;

	return binary_arch(binary)->word_size == sizeof(code) &&
			       binary_read(binary, target, &code, sizeof(code)) &&
			       (code & 0xffffc7ff) == 0xc324048b
		       ? 1U << (code >> 11 & 7)
		       : 0;
}

bool x86_micro_ops_at(const struct binary *binary, uint64_t address, struct micro_ops *out)
{
	const struct arch *arch = binary_arch(binary);
	struct x86_instruction code;

	if (!x86_decode_fully(binary, address, &code))
		return false;
	*out = (struct micro_ops){ x86_summarise(&code.decoded, address) };
	out->jumps_if_equal = out->instruction.condition == CONDITION_EQUAL;
	out->jumps_unless_equal = out->instruction.condition == CONDITION_UNEQUAL;

	ZydisMnemonic mnemonic = code.decoded.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_UD1) {
		out->instruction.control = CONTROL_STOP;
	} else if (mnemonic == ZYDIS_MNEMONIC_SYSCALL || mnemonic == ZYDIS_MNEMONIC_INT) {
		out->instruction.traps = true;
		out->changed = written_registers(arch, &code) & ~(1U << arch->dwarf_stack_pointer);
		out->changed |= 1U << POINT_RAX;
	} else if (mnemonic == ZYDIS_MNEMONIC_RET) {
		out->popped = code.decoded.raw.imm[0].value.u;
	} else if (mnemonic == ZYDIS_MNEMONIC_CALL &&
		   out->instruction.target == address + code.decoded.length) {
		/* That is how clang's 32-bit code learns its own address. */
		out->instruction.control = CONTROL_NEXT;
		add_push(arch, out, NO_OPERAND);
	} else if (mnemonic == ZYDIS_MNEMONIC_CALL &&
		   (out->changed = set_by_thunk(binary, out->instruction.target))) {
		out->instruction.control = CONTROL_NEXT;
	} else if (is_filler(arch, &code)) {
		out->instruction.control = CONTROL_PADDING;
		out->instruction.is_nop = true;
	} else {
		if (code.decoded.operand_count && code.decoded.operand_width == arch->word_size * 8)
			translate(arch, &code, out);
		out->changed = out->count ? 0 : written_registers(arch, &code);
	}
	return true;
}

/* Where the kernel has put the registers, when the stack pointer is as this code finds it. */
static const struct trampoline {
	const char *code;
	u8 size;
	u8 word_size;
	u8 first_register; /* its distance from the stack pointer */
	u8 popped;	   /* by the code's first byte */
} trampolines[] = {
	{ "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 8, 40 }, /* mov $15, %rax; syscall */
	{ "\xb8\x0f\0\0\0\x0f\x05", 7, 8, 40 },
	{ "\xb8\xad\0\0\0\xcd\x80", 7, 4, 176 }, /* mov $173, %eax; int $0x80 */
	{ "\x58\xb8\x77\0\0\0\xcd\x80", 8, 4, 20, 4 },
};

static struct unwind_rule *signal_rule(const struct arch *arch, int first_register)
{
	/* For each of DWARF's numbers, the index in struct sigcontext from the first general one.
	 */
	static const u8 wide[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
	static const u8 narrow[] = { 7, 6, 5, 4, 3, 2, 1, 0, 10 };
	uint8_t count = arch->dwarf_return_address + 1;
	struct unwind_rule *rule = allocate(1, sizeof(*rule) + count * sizeof(*rule->registers));

	*rule = (struct unwind_rule){ .signal_frame = true,
				      .return_register = arch->dwarf_return_address,
				      .register_count = count,
				      .frame_address = { VALUE_OF_REGISTER,
							 .source = arch->dwarf_stack_pointer } };
	for (uint8_t i = 0; i < count; i++)
		rule->registers[i] = (struct register_rule){
			SAVED_AT_OFFSET, i,
			.offset = first_register +
				  arch->word_size * (arch->word_size == 8 ? wide : narrow)[i]
		};
	return rule;
}

/* musl has no table for a signal's return. */
struct unwind_rule *x86_rule_from_code(const struct binary *binary, uint64_t address)
{
	const struct arch *arch = binary_arch(binary);
	size_t before = 8, size;
	const uint8_t *bytes;

	while (!(bytes = binary_bytes(binary, address - before, &size)) && before)
		before--;
	for (size_t i = 0; bytes && i < ARRAY_SIZE(trampolines); i++) {
		const struct trampoline *each = &trampolines[i];

		for (size_t offset = 0; offset < each->size && offset <= before; offset++) {
			size_t start = before - offset;

			if (each->word_size == arch->word_size && start + each->size <= size &&
			    !memcmp(bytes + start, each->code, each->size))
				return signal_rule(arch, each->first_register -
								 (offset ? each->popped : 0));
		}
	}
	return NULL;
}
