/* The few kinds of instruction that matter to probes and stacks. */
#include <string.h>

#include "arch/arm64/arm64.h"
#include "arch/arm64/words.h"
#include "base/memory.h"

#define EPILOGUE_LIMIT 16
#define EXCLUSIVE_RUN_LIMIT 32
#define NOP 0xd503201fU
#define SYSTEM_CALL 0xd4000001U
#define MOVE_SIGRETURN_NUMBER 0xd2801168U
#define PLT_HEADER_STORE 0xa9bf7bf0U /* stp x16, x30, [sp, #-16]! */
#define PLT_HEADER_SIZE 32

/* In the frame that the kernel pushes for a signal: x0 to x30, sp and pc. */
#define SIGNAL_REGISTERS 312

/* By the link register, signed or not. */
static bool returns(uint32_t word)
{
	return word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff;
}

static struct instruction summarise(uint32_t word, uint64_t address)
{
	struct instruction summary = { address,
				       .mnemonic = word >> 23,
				       .length = ARM64_INSTRUCTION_SIZE,
				       .condition = -1,
				       .is_nop = word == NOP,
				       .is_hint = (word & 0xfffff01f) == NOP,
				       .traps = word == SYSTEM_CALL };

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		summary.target = address + 4 * signed_bits(word, 0, 26);
		summary.control = word >> 31 ? CONTROL_CALL : CONTROL_JUMP;
	} else if ((word & 0xff000000) == 0x54000000) { /* b.cond */
		summary.target = address + 4 * signed_bits(word, 5, 19);
		summary.condition = (int8_t)bits(word, 0, 4);
		summary.control = summary.condition < 14 ? CONTROL_BRANCH : CONTROL_JUMP;
	} else if ((word & 0x7c000000) == 0x34000000) { /* cbz, tbz and their opposites */
		summary.target = address + 4 * signed_bits(word, 5, bits(word, 25, 1) ? 14 : 19);
		summary.condition = JUMP_BY_REGISTER;
		summary.control = CONTROL_BRANCH;
	} else if (returns(word)) {
		summary.control = CONTROL_RETURN;
	} else if ((word & 0xffe0001f) == 0xd4200000) { /* brk */
		summary.control = CONTROL_STOP;
	} else if ((word & 0xfe000000) == 0xd6000000) { /* br, blr */
		summary.control = bits(word, 21, 3) == 1 ? CONTROL_CALL : CONTROL_INDIRECT;
	} else if (word == NOP || !word) {
		summary.control = CONTROL_PADDING;
	}
	if (summary.control == CONTROL_JUMP || summary.control == CONTROL_INDIRECT)
		summary.condition = JUMP_ALWAYS;
	if (summary.target)
		summary.mnemonic = word >> 26;
	return summary;
}

/* Of the register whose number starts at a bit of the word. */
static register_set register_at(uint32_t word, unsigned int low, bool is_vector)
{
	unsigned int number = bits(word, low, 5);

	return REGISTER_BIT(is_vector ? FIRST_VECTOR + number : arm64_general_register(number));
}

static struct effect pair_effect(uint32_t word)
{
	bool is_vector = bits(word, 26, 1);
	unsigned int size = 4U << (is_vector ? bits(word, 30, 2) : bits(word, 31, 1));
	int64_t offset = signed_bits(word, 15, 7) * size;

	return (struct effect){ .kind = bits(word, 22, 1) ? EFFECT_LOAD : EFFECT_STORE,
				.size = 2 * size,
				.offset = bits(word, 23, 2) == 1 ? 0 : offset,
				.changed = bits(word, 23, 1) ? register_at(word, 5, false) : 0 };
}

static struct effect single_effect(uint32_t word)
{
	bool is_vector = bits(word, 26, 1);
	struct effect effect = {
		.kind = bits(word, 22, is_vector ? 1 : 2) ? EFFECT_LOAD : EFFECT_STORE,
		.size = is_vector && bits(word, 23, 1) ? 16 : 1U << bits(word, 30, 2),
	};

	if (bits(word, 24, 1)) {
		effect.offset = (int64_t)bits(word, 10, 12) * effect.size;
	} else if (bits(word, 21, 1)) {
		/* It has an index, or is atomic. */
		effect.kind = EFFECT_OTHER;
	} else {
		effect.offset = bits(word, 10, 2) == 1 ? 0 : signed_bits(word, 12, 9);
		effect.changed = bits(word, 10, 1) ? register_at(word, 5, false) : 0;
	}
	return effect;
}

static struct effect memory_effect(uint32_t word)
{
	bool is_pair = bits(word, 28, 2) == 2, is_vector = bits(word, 26, 1);

	if (!is_pair && bits(word, 28, 2) != 3)
		return (struct effect){ ~(register_set)0 };

	struct effect effect = is_pair ? pair_effect(word) : single_effect(word);

	effect.target = is_vector ? NO_REGISTER : arm64_general_register(bits(word, 0, 5));
	effect.base = arm64_general_register(bits(word, 5, 5));
	if (effect.kind != EFFECT_STORE)
		effect.changed |= register_at(word, 0, is_vector) |
				  (is_pair ? register_at(word, 10, is_vector) : 0);
	return effect;
}

static bool is_vector_arithmetic(uint32_t word)
{
	return bits(word, 25, 3) == 7;
}

/* Conversions and moves between the two kinds of register. */
static bool crosses_register_kinds(uint32_t word, bool to_general)
{
	if ((word & 0x7f20fc00) == 0x1e200000 || (word & 0x7f200000) == 0x1e000000)
		return to_general != (bits(word, 17, 2) == 1 || bits(word, 16, 3) == 7);
	return (word & 0xbfe0cc00) == 0x0e000c00 && to_general == bits(word, 13, 1);
}

static register_set read_by_vector_arithmetic(uint32_t word)
{
	bool is_scalar = (word & 0x5e000000) == 0x1e000000;
	bool is_constant =
		is_scalar ? (word & 0x01201c00) == 0x00201000 : (word & 0x9ff80400) == 0x0f000400;
	bool has_two =
		is_scalar ? bits(word, 24, 1) || (bits(word, 21, 1) &&
						  (bits(word, 10, 2) || (word & 0x3c08) == 0x2000))
			  : (word & 0x01200400) == 0x00200400;

	if (is_constant)
		return 0;
	return register_at(word, 5, !crosses_register_kinds(word, false)) |
	       (has_two ? register_at(word, 16, true) : 0) |
	       (is_scalar && bits(word, 24, 1) ? register_at(word, 10, true) : 0);
}

static register_set registers_read(uint32_t word)
{
	register_set first = register_at(word, 0, false), source = register_at(word, 5, false);
	register_set other = register_at(word, 16, false);
	bool is_vector = bits(word, 26, 1);

	if ((word & 0x2a000000) == 0x28000000) {
		bool is_pair = !bits(word, 28, 1);
		bool stores = !bits(word, 22, is_vector || is_pair ? 1 : 2);

		return source | (!is_pair && (word & 0x01200000) == 0x00200000 ? other : 0) |
		       (stores ? register_at(word, 0, is_vector) : 0) |
		       (stores && is_pair ? register_at(word, 10, is_vector) : 0);
	}
	if ((word & 0x0a000000) == 0x08000000)
		return bits(word, 28, 1) ? 0 : source; /* a literal; an exclusive load or store */
	if ((word & 0x1c000000) == 0x14000000)
		return (word & 0x7c000000) == 0x34000000 ? first : word >> 25 == 0x6b ? source : 0;
	if (is_vector_arithmetic(word))
		return read_by_vector_arithmetic(word);
	if (bits(word, 25, 3) == 5) {
		bool has_one =
			(word & 0x5fe00000) == 0x5ac00000 || (word & 0x1fe00800) == 0x1a400800;

		return source | (has_one ? 0 : other) |
		       (bits(word, 24, 5) == 0x1b ? register_at(word, 10, false) : 0);
	}
	switch (bits(word, 23, 6)) {
	case 0x20: /* adr, adrp */
	case 0x21:
		return 0;
	case 0x25: /* of the moves, only movk */
		return bits(word, 29, 2) == 3 ? first : 0;
	case 0x26: /* bfm keeps some bits */
		return source | (bits(word, 29, 2) == 1 ? first : 0);
	case 0x27: /* extr */
		return source | other;
	default:
		return bits(word, 26, 3) == 4 ? source : 0;
	}
}

static struct effect effect_of(uint32_t word, uint64_t address)
{
	struct effect effect = { .target = arm64_general_register(bits(word, 0, 5)),
				 .base = arm64_general_register(bits(word, 5, 5)) };
	register_set target = REGISTER_BIT(effect.target);

	if ((word & 0x0a000000) == 0x08000000)
		return memory_effect(word);
	if ((word & 0x1c000000) == 0x14000000) {
		/* Of the branches and system instructions, mrs and svc write a register. */
		effect.changed = word >> 20 == 0xd53   ? target
				 : word == SYSTEM_CALL ? REGISTER_BIT(POINT_X0)
						       : 0;
		return effect;
	}
	if (is_vector_arithmetic(word) && !crosses_register_kinds(word, true)) {
		bool compares = (word & 0x5f203c00) == 0x1e202000;

		effect.changed = compares ? 0 : register_at(word, 0, true);
		return effect;
	}
	/* SVE may write to either kind of register. */
	if (bits(word, 25, 4) == 2)
		effect.changed = register_at(word, 0, true);
	effect.changed |=
		target & ~REGISTER_BIT(STACK_POINTER); /* there it is mostly the zero register */
	if ((word & 0x1f000000) == 0x10000000) {
		int64_t distance = 4 * signed_bits(word, 5, 19) + bits(word, 29, 2);

		effect.kind = word >> 31 ? EFFECT_BASE : EFFECT_ADDRESS; /* adrp, adr */
		effect.base = PROGRAM_COUNTER;
		effect.offset = (int64_t)(word >> 31 ? (address & ~0xfffULL) + distance * 0x1000
						     : address + distance);
	} else if ((word & 0xbf800000) == 0x91000000) {
		effect.kind = EFFECT_ADDRESS;
		effect.offset = bits(word, 10, 12) << 12 * bits(word, 22, 1);
		effect.offset *= bits(word, 30, 1) ? -1 : 1;
		effect.changed = target;
	} else if ((word & 0xbfe0001f) == 0x8b20001f || (word & 0xff80001f) == 0x9200001f) {
		effect.changed = target; /* add or sub with a register, or and, into sp */
	}
	return effect;
}

struct effect arm64_effect_at(const struct binary *binary, uint64_t address)
{
	uint32_t word = word_at(binary, address);
	struct effect effect = effect_of(word, address);

	effect.used = registers_read(word);
	return effect;
}

/* Before version 15, clang's unwinding tables leave epilogues out. */
static bool follows_epilogue(const struct binary *binary, uint64_t address)
{
	for (int i = 0; i < EPILOGUE_LIMIT; i++) {
		address -= ARM64_INSTRUCTION_SIZE;

		uint32_t word = word_at(binary, address);
		struct effect effect = arm64_effect_at(binary, address);

		if (summarise(word, address).control > CONTROL_PADDING)
			break;
		if (effect.base == STACK_POINTER && effect.changed & REGISTER_BIT(STACK_POINTER))
			return effect.kind == EFFECT_ADDRESS ? effect.offset > 0
							     : effect.kind == EFFECT_LOAD;
	}
	return false;
}

bool arm64_decode(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
	*instruction = summarise(word_at(binary, address), address);
	instruction->is_tail_call =
		instruction->control == CONTROL_INDIRECT && follows_epilogue(binary, address);
	return address % ARM64_INSTRUCTION_SIZE == 0 &&
	       binary_bytes(binary, address, &(size_t){ 0 });
}

uint64_t arm64_find_call(const u8 *code, struct code_range range, uint64_t target)
{
	uint32_t word;

	for (uint64_t at = range.start; range.end - at >= sizeof(word); at += sizeof(word)) {
		memcpy(&word, code + (at - range.start), sizeof(word));
		if (word >> 31 && summarise(word, at).control == CONTROL_CALL &&
		    summarise(word, at).target == target)
			return at + sizeof(word);
	}
	return 0;
}

/* A stub has four instructions, or six if it checks branches. A static program's have no header. */
struct code_range arm64_stub_around(const struct binary *binary, const Elf64_Shdr *plt,
				    uint64_t address)
{
	bool has_header = word_at(binary, plt->sh_addr) == PLT_HEADER_STORE ||
			  word_at(binary, plt->sh_addr + 4) == PLT_HEADER_STORE;
	uint64_t first = plt->sh_addr + (has_header ? PLT_HEADER_SIZE : 0);
	uint64_t size =
		summarise(word_at(binary, first + 12), 0).control == CONTROL_INDIRECT ? 16 : 24;
	uint64_t start = address - (address - first) % size;

	return address < first ? (struct code_range){ 0 }
			       : (struct code_range){ start, start + size };
}

/* A nop comes before it, for unwinders that look just before a return address. */
static bool returns_from_signal(const struct binary *binary, uint64_t address)
{
	address -= address % ARM64_INSTRUCTION_SIZE;

	uint32_t word = word_at(binary, address);

	if (word == NOP)
		address += ARM64_INSTRUCTION_SIZE;
	else if (word == SYSTEM_CALL)
		address -= ARM64_INSTRUCTION_SIZE;
	return word_at(binary, address) == MOVE_SIGRETURN_NUMBER &&
	       word_at(binary, address + ARM64_INSTRUCTION_SIZE) == SYSTEM_CALL;
}

/* The vDSO has no table for a signal's return, and older clang has none for a function's. */
struct unwind_rule *arm64_rule_from_code(const struct binary *binary, uint64_t address)
{
	bool from_signal = returns_from_signal(binary, address);
	uint8_t count = from_signal ? UNWIND_REGISTER_COUNT : 0;

	if (!from_signal && !returns(word_at(binary, address)))
		return NULL;

	struct unwind_rule *rule = allocate(1, sizeof(*rule) + count * sizeof(*rule->registers));

	*rule = (struct unwind_rule){ .signal_frame = from_signal,
				      .returns_by_link = !from_signal,
				      .return_register = from_signal ? ARM64_PC : ARM64_LR,
				      .register_count = count,
				      .frame_address = { VALUE_OF_REGISTER, .source = ARM64_SP } };
	for (uint8_t i = 0; i < count; i++)
		rule->registers[i] = (struct register_rule){ SAVED_AT_OFFSET, i,
							     .offset = SIGNAL_REGISTERS + 8 * i };
	return rule;
}

/*
 * A trap between a load-exclusive and its store makes the store fail, each time that it is tried.
 */
static bool is_in_exclusive_run(const struct binary *binary, uint64_t address)
{
	for (int i = 0; i < EXCLUSIVE_RUN_LIMIT; i++) {
		address -= ARM64_INSTRUCTION_SIZE;

		uint32_t word = word_at(binary, address);
		enum control control = summarise(word, address).control;

		/* casp looks the same, but for its size. */
		if ((word & 0x3f800000) == 0x08000000 && (word >> 31 || !bits(word, 21, 1)))
			return bits(word, 22, 1);
		if (control == CONTROL_CALL || control >= CONTROL_JUMP)
			break;
	}
	return false;
}

/* Names the instruction if a probe cannot go there; else NULL. */
static const char *refusal(const struct binary *binary, uint64_t address)
{
	/* The first that matches decides. */
	static const struct {
		uint32_t mask, value;
		const char *name;
	} kinds[] = {
		{ 0xffff0000, 0x00000000, "udf" },
		{ 0xffffffff, NOP, NULL },
		{ 0xffffff9f, 0xd503231f, NULL }, /* paciasp and its like */
		{ 0xffffff3f, 0xd503241f, NULL }, /* bti */
		{ 0xffffffff, 0xd50320ff, NULL }, /* xpaclri */
		{ 0xffffff9f, 0xd503239f, "autiasp" },
		{ 0xfffff01f, NOP, "hint" },
		{ 0xfff8f01f, 0xd500401f, "msr" },
		{ 0xfff00000, 0xd5100000, "msr" },
		{ 0xffe0001f, SYSTEM_CALL, "svc" },
		{ 0xff000000, 0xd4000000, "brk" },
		{ 0xff000010, 0x54000010, "bc" },
		{ 0xfffffbff, 0xd65f0bff, "retaa" },
		{ 0xfe000800, 0xd6000800, "braa" },
		{ 0x3f800000, 0x08000000, "exclusive load or store" },
		{ 0x3b000000, 0x18000000, "literal load" }, /* older kernels crash in simulating it
							     */
		{ 0x3b200c00, 0x19000400, "cpy or set" },
	};
	uint32_t word = word_at(binary, address);

	if (is_in_exclusive_run(binary, address))
		return "atomic sequence's";
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if ((word & kinds[i].mask) == kinds[i].value)
			return kinds[i].name;
	}
	return NULL;
}

struct probe_verdict arm64_judge_probe(struct binary *binary, uint64_t address, bool keeps_vectors)
{
	const char *name = refusal(binary, address);

	return (struct probe_verdict){ name ?: "branch", name,
				       summarise(word_at(binary, address), address).is_hint };
}
