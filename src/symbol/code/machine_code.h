/* Machine code of any processor, as its struct arch decodes it; and where functions end. */
#pragma once

#include "symbol/elf/binary.h"

enum control {
	CONTROL_NEXT,
	CONTROL_PADDING,
	CONTROL_CALL,
	CONTROL_BRANCH, /* a conditional jump */
	CONTROL_JUMP,
	CONTROL_INDIRECT, /* a jump through a register or a table */
	CONTROL_STOP,
	CONTROL_RETURN,
};

#define JUMP_ALWAYS 16
#define JUMP_BY_REGISTER 17 /* the instruction itself says which, and how it is tested */

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct jump or call, or 0 */
	uint16_t mnemonic;
	uint8_t length;
	uint8_t control;
	int8_t condition; /* a jump's: the processor's four bits, or one of the above; else -1 */
	bool is_nop : 1;
	bool is_hint : 1;	/* it changes no value that a program can name */
	bool traps : 1;		/* into the kernel, from which it need not come back */
	bool takes_address : 1; /* counted from its own; see its effect */
	/* What can be told of an indirect jump. */
	bool is_tail_call : 1;
	bool is_switch : 1;
};

/* What an instruction does to registers and memory. */
struct effect {
	register_set changed; /* those that it may write */
	enum {
		EFFECT_OTHER,
		EFFECT_BASE, /* `target` = `offset`, an address of the file that others count from
			      */
		EFFECT_ADDRESS, /* `target` = `base` + `offset` */
		EFFECT_LOAD,	/* of `size` bytes at `base` + `offset` */
		EFFECT_STORE,
	} kind;
	uint8_t target;
	uint8_t base; /* with PROGRAM_COUNTER, `offset` is an address of the file */
	uint8_t size;
	bool is_indexed;
	bool may_load_vdso; /* as glibc's resolvers do, from a struct of the dynamic linker */
	int64_t offset;
	uint64_t immediate;
	register_set used; /* those whose values it reads; not all of them in vector code */
};

/*
 * The kernel cannot probe every instruction. It refuses some, without a word if their file is
 * mapped later, and takes others for something else, which changes what the program does.
 */
struct probe_verdict {
	const char *name; /* of the instruction, for messages */
	bool is_refused;
	bool can_be_skipped; /* a probe on the next one sees the same */
};

struct code_range {
	uint64_t start;
	uint64_t end;
};

bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction);

static inline bool instruction_jumps(const struct instruction *instruction)
{
	return instruction->control >= CONTROL_BRANCH && instruction->control <= CONTROL_INDIRECT;
}

static inline bool range_holds(struct code_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* The function, or the part of one, around an address: from its symbol or its unwinding entry. */
bool code_range_at(struct binary *binary, uint64_t address, struct code_range *range);

/* 0 unless one starts at the address. */
uint64_t function_size_at(struct binary *binary, uint64_t address);

/* Finds the next direct jump to an address within its function. `*jump` starts zeroed. */
bool next_jump_to(struct binary *binary, uint64_t address, struct instruction *jump);

/* The first instruction from an address on that is no nop. */
uint64_t after_padding(const struct binary *binary, uint64_t address);

/* Whether the bytes before an address are a call. */
bool follows_call(const struct binary *binary, uint64_t address);

/*
 * Finds the address at which to probe for `address`: itself, or a later one that is reached just
 * as often, with the same general registers and memory. With `keeps_vectors`, the vector registers
 * are the same too. Returns 0 if there is none.
 */
uint64_t probeable_address(struct binary *binary, uint64_t address, bool keeps_vectors);
