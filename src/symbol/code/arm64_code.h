/* The few kinds of arm64 instruction that matter to probes. Each is one aligned word. */
#pragma once

#include "symbol/code/instructions.h"

#define ARM64_INSTRUCTION_SIZE 4
#define ARM64_NOP 0xd503201fU
#define ARM64_SYSTEM_CALL 0xd4000001U

/* Numbered as in instructions and in DWARF. */
enum {
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	ARM64_PC,
};

/* The bits above these may hold a return address's signature. */
#define ARM64_ADDRESS_MASK ((1ULL << 48) - 1)

/* 0, which is no instruction, if there is none. */
uint32_t arm64_word_at(const struct binary *binary, uint64_t address);

struct instruction arm64_summarise(uint32_t word, uint64_t address);

/* By the link register, signed or not. */
bool arm64_returns(uint32_t word);

/* Whether the instructions just before an address have given the function's frame back. */
bool arm64_follows_epilogue(const struct binary *binary, uint64_t address);

/* Whether the address is in the code by which a signal's handler returns. */
bool arm64_returns_from_signal(const struct binary *binary, uint64_t address);

/* What an instruction does to registers and memory. */
struct arm64_effect {
	uint32_t changed;	  /* a bit for each register that it may write */
	uint32_t changed_vectors; /* likewise */

	enum {
		ARM64_OTHER,
		ARM64_PAGE,    /* adrp: `target` = `offset` */
		ARM64_ADDRESS, /* adr: likewise */
		ARM64_ADD,     /* `target` = `base` + `offset` */
		ARM64_LOAD,    /* `size` bytes at `base` + `offset` */
		ARM64_STORE,
	} kind;
	uint8_t target;
	uint8_t base;
	uint8_t size;
	int64_t offset;
	int64_t base_change; /* after a load or a store */
};

struct arm64_effect arm64_effect_of(uint32_t word, uint64_t address);

/* Names the instruction if a probe cannot go there; else NULL. */
const char *arm64_refusal(const struct binary *binary, uint64_t address);

/* Such as autiasp: it changes no value that a program can name. */
static inline bool arm64_is_hint(uint32_t word)
{
	return (word & 0xfffff01f) == ARM64_NOP;
}
