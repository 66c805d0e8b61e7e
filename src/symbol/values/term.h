/*
 * A number of 64 bits that is known only when a probe fires, as a formula. NULL stands for one that
 * cannot be known, and makes whatever is computed from it NULL too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/arithmetic.h"
#include "arch/arch.h"
#include "base/arena.h"

enum term_op {
	TERM_CONSTANT,
	TERM_REGISTER,	     /* 8 bytes: lane `size` of the register `constant` */
	TERM_FILE_ADDRESS,   /* where the binary's address `constant` is at run time */
	TERM_THREAD_POINTER, /* as POINT_THREAD_POINTER */
	TERM_LOAD,	     /* `size` bytes at a, zero-extended */
	TERM_SELECT,	     /* a ? b : c, where one of b and c may be NULL */
	TERM_AT_ENTRY,	     /* at a return: what a was at the entry of the same call */
	TERM_SEAL,	     /* c, a long formula on a and b whose parts nothing else uses */
};

struct term {
	unsigned int op; /* an enum term_op, or an enum arithmetic_op on a and b */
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
const struct term *term_at_entry(struct arena *arena, const struct term *term);
const struct term *term_select(struct arena *arena, const struct term *condition,
			       const struct term *if_true, const struct term *if_false);
const struct term *term_seal(struct arena *arena, const struct term *a, const struct term *b,
			     const struct term *result);
const struct term *term_binary(struct arena *arena, enum arithmetic_op op, const struct term *a,
			       const struct term *b);

/* With a constant on the right. */
const struct term *term_apply(struct arena *arena, enum arithmetic_op op, const struct term *a,
			      uint64_t b);

/* The lowest `bits` bits, extended to 64. */
const struct term *term_extend(struct arena *arena, const struct term *term, unsigned int bits,
			       bool is_signed);

/* Those that a short formula reads at the hit. */
register_set registers_in(const struct term *term);

/* Of the first stack slot that it reads or points to, from the stack pointer; or -1. */
int64_t stack_offset_in(const struct term *term);

/* What a DW_OP_ does to two signed words, or 0. DW_OP_gt and DW_OP_le need theirs swapped. */
enum arithmetic_op arithmetic_of_dwarf(unsigned int atom);

static inline bool term_is_constant(const struct term *term)
{
	return term && term->op == TERM_CONSTANT;
}
