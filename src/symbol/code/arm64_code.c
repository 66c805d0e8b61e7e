#include "symbol/code/arm64_code.h"

#include <string.h>

#include "base/memory.h"
#include "symbol/places/site.h"

#define EPILOGUE_LIMIT 16
#define EXCLUSIVE_RUN_LIMIT 32
#define MOVE_SIGRETURN_NUMBER 0xd2801168U

static uint32_t bits(uint32_t word, unsigned int low, unsigned int count)
{
	return word >> low & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned int low, unsigned int count)
{
	return (int32_t)(word << (32 - low - count)) >> (32 - count);
}

uint32_t arm64_word_at(const struct binary *binary, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = binary_bytes(binary, address, &size);
	uint32_t word = 0;

	if (bytes && size >= sizeof(word) && address % sizeof(word) == 0)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

bool arm64_returns(uint32_t word)
{
	return word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff;
}

struct instruction arm64_summarise(uint32_t word, uint64_t address)
{
	struct instruction summary = { address, .mnemonic = word >> 23,
				       .length = ARM64_INSTRUCTION_SIZE, .condition = -1 };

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
	} else if (arm64_returns(word) || (word & 0xffe0001f) == 0xd4200000 /* brk */) {
		summary.control = CONTROL_STOP;
	} else if ((word & 0xfe000000) == 0xd6000000) { /* br, blr */
		summary.control = bits(word, 21, 3) == 1 ? CONTROL_CALL : CONTROL_INDIRECT;
	} else if (word == ARM64_NOP || !word) {
		summary.control = CONTROL_PADDING;
	}
	if (summary.control == CONTROL_JUMP)
		summary.condition = JUMP_ALWAYS;
	if (summary.target)
		summary.mnemonic = word >> 26;
	return summary;
}

static struct arm64_effect pair_effect(uint32_t word)
{
	bool is_vector = bits(word, 26, 1);
	unsigned int size = 4U << (is_vector ? bits(word, 30, 2) : bits(word, 31, 1));
	int64_t offset = signed_bits(word, 15, 7) * size;

	return (struct arm64_effect){ .kind = bits(word, 22, 1) ? ARM64_LOAD : ARM64_STORE,
				      .size = 2 * size,
				      .offset = bits(word, 23, 2) == 1 ? 0 : offset,
				      .base_change = bits(word, 23, 1) ? offset : 0 };
}

static struct arm64_effect single_effect(uint32_t word)
{
	bool is_vector = bits(word, 26, 1);
	struct arm64_effect effect = {
		.kind = bits(word, 22, is_vector ? 1 : 2) ? ARM64_LOAD : ARM64_STORE,
		.size = is_vector && bits(word, 23, 1) ? 16 : 1U << bits(word, 30, 2),
	};

	if (bits(word, 24, 1)) {
		effect.offset = (int64_t)bits(word, 10, 12) * effect.size;
	} else if (bits(word, 21, 1)) {
		/* It has an index, or is atomic. */
		effect.kind = ARM64_OTHER;
	} else {
		effect.offset = bits(word, 10, 2) == 1 ? 0 : signed_bits(word, 12, 9);
		effect.base_change = bits(word, 10, 1) ? signed_bits(word, 12, 9) : 0;
	}
	return effect;
}

static struct arm64_effect memory_effect(uint32_t word)
{
	bool is_pair = bits(word, 28, 2) == 2;

	if (!is_pair && bits(word, 28, 2) != 3)
		return (struct arm64_effect){ ~0U, ~0U };

	struct arm64_effect effect = is_pair ? pair_effect(word) : single_effect(word);

	effect.target = bits(word, 0, 5);
	effect.base = bits(word, 5, 5);
	if (effect.kind != ARM64_STORE)
		*(bits(word, 26, 1) ? &effect.changed_vectors : &effect.changed) =
			1U << effect.target | (is_pair ? 1U << bits(word, 10, 5) : 0);
	if (effect.base_change)
		effect.changed |= 1U << effect.base;
	return effect;
}

struct arm64_effect arm64_effect_of(uint32_t word, uint64_t address)
{
	struct arm64_effect effect = { .target = bits(word, 0, 5), .base = bits(word, 5, 5) };
	uint32_t target = 1U << effect.target;

	if ((word & 0x0a000000) == 0x08000000)
		return memory_effect(word);
	if ((word & 0x1c000000) == 0x14000000) {
		/* Of the branches and system instructions, mrs and svc write a register. */
		effect.changed = word >> 20 == 0xd53 ? target : word == ARM64_SYSTEM_CALL;
		return effect;
	}
	/* Floating-point and vector arithmetic may write to either kind of register. */
	if (bits(word, 26, 1) && (bits(word, 25, 3) == 7 || bits(word, 25, 4) == 2))
		effect.changed_vectors = target;
	effect.changed = target & ~(1U << ARM64_SP); /* there it is mostly the zero register */
	if ((word & 0x1f000000) == 0x10000000) {
		int64_t distance = 4 * signed_bits(word, 5, 19) + bits(word, 29, 2);

		effect.kind = word >> 31 ? ARM64_PAGE : ARM64_ADDRESS;
		effect.offset = (int64_t)(word >> 31 ? (address & ~0xfffULL) + distance * 0x1000
						     : address + distance);
	} else if ((word & 0xbf800000) == 0x91000000) {
		effect.kind = ARM64_ADD;
		effect.offset = bits(word, 10, 12) << 12 * bits(word, 22, 1);
		effect.offset *= bits(word, 30, 1) ? -1 : 1;
		effect.changed = target;
	} else if ((word & 0xbfe0001f) == 0x8b20001f || (word & 0xff80001f) == 0x9200001f) {
		effect.changed = target; /* add or sub with a register, or and, into sp */
	}
	return effect;
}

/* Before version 15, clang's unwinding tables leave epilogues out. */
bool arm64_follows_epilogue(const struct binary *binary, uint64_t address)
{
	for (int i = 0; i < EPILOGUE_LIMIT; i++) {
		address -= ARM64_INSTRUCTION_SIZE;

		uint32_t word = arm64_word_at(binary, address);
		struct arm64_effect effect = arm64_effect_of(word, address);

		if (arm64_summarise(word, address).control > CONTROL_PADDING)
			break;
		if (effect.base == ARM64_SP && effect.changed >> ARM64_SP)
			return effect.kind == ARM64_ADD ? effect.offset > 0
							: effect.base_change > 0;
	}
	return false;
}

/* A nop comes before it, for unwinders that look just before a return address. */
bool arm64_returns_from_signal(const struct binary *binary, uint64_t address)
{
	address -= address % ARM64_INSTRUCTION_SIZE;

	uint32_t word = arm64_word_at(binary, address);

	if (word == ARM64_NOP)
		address += ARM64_INSTRUCTION_SIZE;
	else if (word == ARM64_SYSTEM_CALL)
		address -= ARM64_INSTRUCTION_SIZE;
	return arm64_word_at(binary, address) == MOVE_SIGRETURN_NUMBER &&
	       arm64_word_at(binary, address + ARM64_INSTRUCTION_SIZE) == ARM64_SYSTEM_CALL;
}

/*
 * A trap between a load-exclusive and its store makes the store fail, each time that it is tried.
 */
static bool is_in_exclusive_run(const struct binary *binary, uint64_t address)
{
	for (int i = 0; i < EXCLUSIVE_RUN_LIMIT; i++) {
		address -= ARM64_INSTRUCTION_SIZE;

		uint32_t word = arm64_word_at(binary, address);
		enum control control = arm64_summarise(word, address).control;

		/* casp looks the same, but for its size. */
		if ((word & 0x3f800000) == 0x08000000 && (word >> 31 || !bits(word, 21, 1)))
			return bits(word, 22, 1);
		if (control == CONTROL_CALL || control >= CONTROL_JUMP)
			break;
	}
	return false;
}

const char *arm64_refusal(const struct binary *binary, uint64_t address)
{
	/* The first that matches decides. */
	static const struct {
		uint32_t mask, value;
		const char *name;
	} kinds[] = {
		{ 0xffff0000, 0x00000000, "udf" },
		{ 0xffffffff, ARM64_NOP, NULL },
		{ 0xffffff9f, 0xd503231f, NULL }, /* paciasp and its like */
		{ 0xffffff3f, 0xd503241f, NULL }, /* bti */
		{ 0xffffffff, 0xd50320ff, NULL }, /* xpaclri */
		{ 0xffffff9f, 0xd503239f, "autiasp" },
		{ 0xfffff01f, ARM64_NOP, "hint" },
		{ 0xfff8f01f, 0xd500401f, "msr" },
		{ 0xfff00000, 0xd5100000, "msr" },
		{ 0xffe0001f, ARM64_SYSTEM_CALL, "svc" },
		{ 0xff000000, 0xd4000000, "brk" },
		{ 0xff000010, 0x54000010, "bc" },
		{ 0xfffffbff, 0xd65f0bff, "retaa" },
		{ 0xfe000800, 0xd6000800, "braa" },
		{ 0x3f800000, 0x08000000, "exclusive load or store" },
		{ 0x3b000000, 0x18000000, "literal load" }, /* older kernels crash in simulating it
							     */
		{ 0x3b200c00, 0x19000400, "cpy or set" },
	};
	uint32_t word = arm64_word_at(binary, address);

	if (is_in_exclusive_run(binary, address))
		return "atomic sequence's";
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if ((word & kinds[i].mask) == kinds[i].value)
			return kinds[i].name;
	}
	return NULL;
}
