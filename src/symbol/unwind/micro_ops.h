/* What an instruction does to whole registers and words of memory, for any processor. */
#pragma once

#include "symbol/code/machine_code.h"

/* Registers have DWARF's numbers. */
enum {
	TEMPORARY_REGISTER = 32,
	NO_OPERAND = UINT8_MAX,
};

enum micro_op_kind {
	MICRO_ADD,		 /* target = base + number; without a base, the number */
	MICRO_ADD_REGISTER,	 /* target = base + other * number */
	MICRO_INSERT,		 /* the 16 bits of target from bit `other` on = number */
	MICRO_LOAD,		 /* target = the word at base + number */
	MICRO_STORE,		 /* the reverse; without a target, the word is unknown */
	MICRO_COMPARE_WITH_STACK /* target with the stack pointer */
};

struct micro_op {
	uint8_t kind;
	uint8_t target;
	uint8_t base;
	uint8_t other;
	int64_t number;
};

struct micro_ops {
	struct instruction instruction;
	uint32_t changed; /* a bit for each register that it writes in some other way */
	uint16_t popped;  /* by a return, beyond its address */
	bool jumps_if_equal;
	bool jumps_unless_equal;
	uint8_t count;
	struct micro_op list[4];
};

static inline void add_micro_op(struct micro_ops *ops, enum micro_op_kind kind, uint8_t target,
				uint8_t base, int64_t number)
{
	ops->list[ops->count++] = (struct micro_op){ kind, target, base, NO_OPERAND, number };
}
