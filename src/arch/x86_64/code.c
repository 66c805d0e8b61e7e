/* Machine code of 64 and of 32 bits, which Zydis decodes. */
#include <string.h>

#include "arch/x86_64/x86.h"
#include "arch/x86_64/zydis.h"

#define CALL_OPCODE 0xe8
#define STUB_SIZE 16
#define START_INSTRUCTION_LIMIT 16

/* Without `operands` it is quicker. */
static bool decode(const struct binary *binary, uint64_t address, ZydisDecodedInstruction *decoded,
		   ZydisDecodedOperand *operands)
{
	bool wide = binary_arch(binary)->word_size == 8;
	ZydisDecoder decoder;
	size_t size;
	const uint8_t *bytes = binary_bytes(binary, address, &size);

	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return bytes && ZYAN_SUCCESS(operands ? ZydisDecoderDecodeFull(&decoder, bytes, size,
								       decoded, operands)
					      : ZydisDecoderDecodeInstruction(&decoder, NULL, bytes,
									      size, decoded));
}

bool x86_decode_fully(const struct binary *binary, uint64_t address, struct x86_instruction *code)
{
	return decode(binary, address, &code->decoded, code->operands);
}

static enum control control_of(const ZydisDecodedInstruction *decoded, bool direct)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return CONTROL_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return direct ? CONTROL_BRANCH : CONTROL_NEXT;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? CONTROL_JUMP : CONTROL_INDIRECT;
	case ZYDIS_CATEGORY_RET:
		return decoded->mnemonic == ZYDIS_MNEMONIC_RET ? CONTROL_RETURN : CONTROL_STOP;
	default:
		break;
	}
	if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP || decoded->mnemonic == ZYDIS_MNEMONIC_INT3)
		return CONTROL_PADDING;
	return decoded->mnemonic == ZYDIS_MNEMONIC_HLT ? CONTROL_STOP : CONTROL_NEXT;
}

struct instruction x86_summarise(const ZydisDecodedInstruction *decoded, uint64_t address)
{
	bool direct = decoded->raw.imm[0].is_relative;
	int family = decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70;
	struct instruction summary = {
		.address = address,
		.target = direct ? address + decoded->length + decoded->raw.imm[0].value.s : 0,
		.mnemonic = decoded->mnemonic,
		.length = decoded->length,
		.control = control_of(decoded, direct),
		.condition = -1,
		.is_nop = decoded->mnemonic == ZYDIS_MNEMONIC_NOP,
		.traps = decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
			 decoded->mnemonic == ZYDIS_MNEMONIC_UD2,
		.takes_address = decoded->mnemonic == ZYDIS_MNEMONIC_LEA &&
				 decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE,
		/* It goes through a global, as its operand counts from %rip. */
		.is_tail_call = decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE,
		.is_switch = decoded->attributes & ZYDIS_ATTRIB_HAS_NOTRACK,
	};

	if (decoded->meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		summary.condition = JUMP_ALWAYS;
	if (summary.control == CONTROL_BRANCH && (decoded->opcode & 0xf0) == family)
		summary.condition = (int8_t)(decoded->opcode & 0xf);
	return summary;
}

bool x86_decode(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
	ZydisDecodedInstruction decoded;

	if (!decode(binary, address, &decoded, NULL))
		return false;
	*instruction = x86_summarise(&decoded, address);
	return true;
}

static unsigned int register_of(ZydisRegister name)
{
	static const u8 first[] = { POINT_RAX,	   POINT_RCX,	  POINT_RDX, POINT_RBX,
				    STACK_POINTER, FRAME_POINTER, POINT_RSI, POINT_RDI };

	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_RDI)
		return first[name - ZYDIS_REGISTER_RAX];
	if (name >= ZYDIS_REGISTER_R8 && name <= ZYDIS_REGISTER_R15)
		return POINT_R8 + name - ZYDIS_REGISTER_R8;
	if (name >= ZYDIS_REGISTER_ZMM0 && name <= ZYDIS_REGISTER_ZMM15)
		return FIRST_VECTOR + name - ZYDIS_REGISTER_ZMM0;
	return NO_REGISTER;
}

static void describe_memory(struct effect *effect, const ZydisDecodedOperand *operand,
			    uint64_t next)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_relative = memory->base == ZYDIS_REGISTER_RIP;
	bool is_absolute = !memory->base && memory->segment != ZYDIS_REGISTER_FS &&
			   memory->segment != ZYDIS_REGISTER_GS;

	effect->kind = memory->type == ZYDIS_MEMOP_TYPE_AGEN		    ? EFFECT_ADDRESS
		       : operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? EFFECT_STORE
									    : EFFECT_LOAD;
	effect->base = is_relative || is_absolute ? PROGRAM_COUNTER : register_of(memory->base);
	effect->offset = memory->disp.value + (int64_t)(is_relative ? next : 0);
	effect->size = operand->size / 8;
	effect->is_indexed = memory->index;
}

/* As with xor, its result does not depend on the register that it names twice. */
static bool ignores_operands(const struct x86_instruction *code)
{
	const ZydisDecodedOperand *last = &code->operands[code->decoded.operand_count_visible];

	switch (code->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_PCMPEQD:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_VXORPS:
	case ZYDIS_MNEMONIC_VXORPD:
	case ZYDIS_MNEMONIC_VPCMPEQD:
		return last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       last[-2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       last[-1].reg.value == last[-2].reg.value;
	default:
		return code->decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
	}
}

static register_set registers_read(const struct x86_instruction *code)
{
	register_set used = 0;

	for (size_t i = 0; i < code->decoded.operand_count && !ignores_operands(code); i++) {
		const ZydisDecodedOperand *operand = &code->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			used |= REGISTER_BIT(register_of(operand->mem.base)) |
				REGISTER_BIT(register_of(operand->mem.index));
		else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 operand->actions &
				 (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
			used |= REGISTER_BIT(register_of(operand->reg.value));
	}
	return used;
}

struct effect x86_effect_at(const struct binary *binary, uint64_t address)
{
	struct effect effect = { .target = NO_REGISTER, .base = NO_REGISTER };
	struct x86_instruction code;

	if (!x86_decode_fully(binary, address, &code))
		return effect;
	effect.used = registers_read(&code);
	for (size_t i = 0; i < code.decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &code.operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
			effect.changed |= REGISTER_BIT(register_of(operand->reg.value));
			effect.target = i ? effect.target : register_of(operand->reg.value);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			effect.immediate = operand->imm.value.u;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			   operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
			describe_memory(&effect, operand, address + code.decoded.length);
		}
	}
	if (code.decoded.mnemonic != ZYDIS_MNEMONIC_MOV)
		return effect;

	/* Copying the stack pointer takes the address of the lowest slot. */
	if (!effect.kind && code.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    register_of(code.operands[1].reg.value) == STACK_POINTER)
		return (struct effect){ effect.changed, EFFECT_ADDRESS, effect.target,
					STACK_POINTER };
	effect.may_load_vdso = effect.kind == EFFECT_LOAD && effect.size == 8 && effect.offset &&
			       !effect.is_indexed && effect.base <= POINT_R15 &&
			       effect.base != STACK_POINTER && effect.base != FRAME_POINTER;
	return effect;
}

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

static bool is_probeable(const struct x86_instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	if (has_refused_prefix(decoded))
		return false;
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return !is_misread_opcode(decoded->opcode);
	return decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT ||
	       !is_refused_opcode(decoded->opcode);
}

static bool can_be_skipped(const struct x86_instruction *instruction, bool keeps_vectors)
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

struct probe_verdict x86_judge_probe(struct binary *binary, uint64_t address, bool keeps_vectors)
{
	struct x86_instruction code;

	if (!x86_decode_fully(binary, address, &code))
		return (struct probe_verdict){ "invalid", true };

	/* Newer kernels turn a long nop into a call, which overwrites the red zone. */
	bool becomes_call =
		code.decoded.mnemonic == ZYDIS_MNEMONIC_NOP && code.decoded.length == X86_CALL_SIZE;

	return (struct probe_verdict){ ZydisMnemonicGetString(code.decoded.mnemonic),
				       !is_probeable(&code) ||
					       (becomes_call && !function_size_at(binary, address)),
				       can_be_skipped(&code, keeps_vectors) };
}

uint64_t x86_find_call(const u8 *code, struct code_range range, uint64_t target)
{
	int32_t distance;

	for (uint64_t size = X86_CALL_SIZE; size <= range.end - range.start; size++, code++) {
		uint64_t after = range.start + size;

		memcpy(&distance, code + 1, sizeof(distance));
		if (*code == CALL_OPCODE && after + distance == target)
			return after;
	}
	return 0;
}

struct code_range x86_stub_around(const struct binary *binary, const Elf64_Shdr *plt,
				  uint64_t address)
{
	uint64_t size = plt->sh_entsize == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE;
	uint64_t start = address - (address - plt->sh_addr) % size;

	return (struct code_range){ start, start + size };
}

/* glibc's start-up code ends by putting it in %rdi, a call, and hlt. */
uint64_t x86_64_find_main(const struct binary *binary)
{
	uint64_t at = binary_header(binary)->e_entry, argument = 0;
	struct instruction next;

	for (int i = 0; at && i < START_INSTRUCTION_LIMIT && instruction_at(binary, at, &next);
	     i++) {
		struct effect effect = x86_effect_at(binary, at);
		bool is_relative = effect.kind == EFFECT_ADDRESS && effect.base == PROGRAM_COUNTER;

		at += next.length;
		if (next.control == CONTROL_CALL)
			return x86_decode(binary, at, &next) && next.mnemonic == ZYDIS_MNEMONIC_HLT
				       ? argument
				       : 0;
		argument = effect.target != POINT_RDI ? 0
			   : is_relative	      ? (uint64_t)effect.offset
						      : effect.immediate;
	}
	return 0;
}
