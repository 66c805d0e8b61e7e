/*
 * A number of 64 bits that is known only when a probe fires, as a formula. NULL stands for one that
 * cannot be known, and makes whatever is computed from it NULL too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum term_op {
	TERM_CONSTANT,
	TERM_REGISTER,	     /* `constant` is an enum machine_register */
	TERM_VECTOR,	     /* 8 bytes: lane `size` of the register MACHINE_XMM0 + `constant` */
	TERM_FILE_ADDRESS,   /* where the binary's address `constant` is at run time */
	TERM_THREAD_POINTER, /* the base of %fs, or tpidr_el0 */
	TERM_LOAD,	     /* `size` bytes at a, zero-extended */
	TERM_SELECT,	     /* a ? b : c, where one of b and c may be NULL */
	TERM_SEAL,	     /* c, a long formula on a and b whose parts nothing else uses */

	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	TERM_DIVIDE_SIGNED,
	TERM_MODULO,
	TERM_MODULO_SIGNED,
	TERM_AND,
	TERM_OR,
	TERM_XOR,
	TERM_SHIFT_LEFT,
	TERM_SHIFT_RIGHT,
	TERM_SHIFT_SIGNED,
	TERM_EQUAL,
	TERM_BELOW, /* unsigned */
	TERM_LESS,  /* signed */
	TERM_OP_COUNT
};

/* Numbered as in DWARF for x86-64. RBP, RSP, RIP and FLAGS also stand for arm64's x29, sp, pc and
 * pstate. */
enum machine_register {
	MACHINE_RAX,
	MACHINE_RDX,
	MACHINE_RCX,
	MACHINE_RBX,
	MACHINE_RSI,
	MACHINE_RDI,
	MACHINE_RBP,
	MACHINE_RSP,
	MACHINE_R8,
	MACHINE_R9,
	MACHINE_R12 = 12,
	MACHINE_R15 = 15,
	MACHINE_RIP,
	MACHINE_XMM0,
	MACHINE_ST0 = MACHINE_XMM0 + 16,
	MACHINE_ST7 = MACHINE_ST0 + 7,
	MACHINE_FLAGS = 49,
	MACHINE_UNKNOWN,

	MACHINE_X0 = 64,
	MACHINE_X19 = MACHINE_X0 + 19,
	MACHINE_X28 = MACHINE_X0 + 28,
	MACHINE_X30 = MACHINE_X0 + 30,
	MACHINE_V0 = 96,
	MACHINE_V31 = MACHINE_V0 + 31,
};

struct term {
	enum term_op op;
	unsigned int size;
	unsigned int depth; /* limited, so that terms can be walked recursively */
	uint64_t constant;
	const struct term *a, *b, *c;
};

const struct term *term_leaf(struct arena *arena, enum term_op op, uint64_t constant);
const struct term *term_constant(struct arena *arena, uint64_t value);

/* 8 bytes of any register. Only vector and x87 registers have a lane 1. */
const struct term *term_register(struct arena *arena, unsigned int number, unsigned int lane);

const struct term *term_load(struct arena *arena, const struct term *address, unsigned int size);
const struct term *term_select(struct arena *arena, const struct term *condition,
			       const struct term *if_true, const struct term *if_false);
const struct term *term_seal(struct arena *arena, const struct term *a, const struct term *b,
			     const struct term *result);
const struct term *term_binary(struct arena *arena, enum term_op op, const struct term *a,
			       const struct term *b);

/* With a constant on the right. */
const struct term *term_apply(struct arena *arena, enum term_op op, const struct term *a,
			      uint64_t b);

/* The lowest `bits` bits, extended to 64. */
const struct term *term_extend(struct arena *arena, const struct term *term, unsigned int bits,
			       bool is_signed);

static inline bool term_is_constant(const struct term *term)
{
	return term && term->op == TERM_CONSTANT;
}
