/* One argument of a USDT site, as the assembler wrote it: "-4@16(%rsp)", "8f@%xmm0", "4@$42",
 * "8@[sp, 16]". */
#pragma once

#include "probe/plan/point_plan.h"
#include "symbol/elf/binary.h"

#define USDT_ARGUMENT_LIMIT 32
#define USDT_TEXT_LIMIT 256
#define USDT_LOW_BITS ":lo12:"
#define USDT_EXTENDED_SIZE 10 /* of a register that holds any float as a long double */

enum usdt_form {
	USDT_UNKNOWN,
	USDT_CONSTANT,
	USDT_REGISTER,
	USDT_MEMORY,
};

enum usdt_register_kind {
	USDT_NO_REGISTER,
	USDT_GENERAL,
	USDT_VECTOR,
};

struct usdt_register {
	u8 kind;
	u8 number; /* an enum point_register, or a vector's index */
	u8 size;
	u8 shift;	/* 8 for %ah */
	bool is_signed; /* an index that is extended by its sign */
};

struct usdt_type {
	u8 size;
	bool is_signed;
	bool is_float;
};

struct usdt_operand {
	struct usdt_type type;
	enum usdt_form form;
	struct usdt_register base;
	struct usdt_register index;
	u8 scale;
	bool wraps_at_32_bits;
	bool in_thread; /* counted from %fs */
	u64 number;	/* the constant, or the displacement */
	char symbol[USDT_TEXT_LIMIT];
	char modifier[16]; /* after the symbol's @, or USDT_LOW_BITS */
	char text[USDT_TEXT_LIMIT];
};

/* Returns how many there are, up to the limit. One that is not understood is USDT_UNKNOWN. */
size_t usdt_operands_parse(struct usdt_operand operands[USDT_ARGUMENT_LIMIT], const char *text,
			   const struct arch *arch);

/*
 * Adds the steps that read it at the site `address`. An integer is extended to 64 bits; `high` is
 * the rest of a value of 16 bytes.
 */
bool usdt_operand_plan(const struct usdt_operand *operand, struct binary *binary, u64 address,
		       struct point_plan *plan, struct operand *low, struct operand *high,
		       struct error *error);

/* "s32", "u64", "f64" */
void usdt_type_name(struct usdt_type type, char name[8]);
