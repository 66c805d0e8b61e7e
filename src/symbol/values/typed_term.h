/* The arithmetic of DWARF expressions, whose operands have a width and a sign. */
#pragma once

#include "symbol/values/inspection.h"
#include "symbol/values/term.h"

enum number_kind {
	NUMBER_GENERIC, /* an address's width; each operation decides about its sign */
	NUMBER_WITH_SIGN,
	NUMBER_WITHOUT_SIGN,
	NUMBER_FLOATING,
};

/*
 * Compilers compute an int on the stack of 64 bits, and forget to extend it before they divide or
 * shift it. Debuggers then show -7 / 3 as 1431655763.
 */
enum upper_half {
	UPPER_HALF_VALID,
	UPPER_HALF_DOUBTFUL,
	UPPER_HALF_UNDEFINED,
};

/* The term is extended to 64 bits, by its sign only if it is NUMBER_WITH_SIGN. */
struct typed_term {
	const struct term *term;
	enum number_kind kind;
	unsigned int size;
	enum upper_half upper_half;
};

/* Drops the bits beyond its size, and extends it. */
struct typed_term typed_term_cut(struct arena *arena, struct typed_term value);

/* `type` is a DW_TAG_base_type. */
struct typed_term typed_term_of(struct arena *arena, Dwarf_Die *type, const struct term *term);
struct typed_term typed_term_convert(struct arena *arena, struct typed_term value,
				     struct typed_term like);

/* These take a DW_OP_. */
struct typed_term typed_term_unary(struct arena *arena, unsigned int op, struct typed_term value);
struct typed_term typed_term_binary(struct arena *arena, unsigned int op, struct typed_term a,
				    struct typed_term b);
