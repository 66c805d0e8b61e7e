/* The arguments of a compiled print format. Nothing in a hit is trusted. */
#pragma once

#include "abi/arithmetic.h"
#include "event/tracepoint.h"

#define INT_TYPE ((struct integer_type){ 4, true })
#define UNSIGNED_LONG_TYPE ((struct integer_type){ 8, false })

enum term_kind {
	/* Numbers. */
	TERM_CONSTANT,
	TERM_INTEGER,	/* a field */
	TERM_OPERATION, /* `constant` is an arithmetic_op */
	TERM_ELEMENT,	/* bytes, index */
	TERM_CHOICE,	/* condition, then two numbers */

	/* Bytes, which as text end at a NUL. */
	TERM_BYTES,

	/* Texts. */
	TERM_LITERAL,
	TERM_TEXT_CHOICE,   /* condition, then two texts */
	TERM_KERNEL_STRING, /* address */
	TERM_FLAGS,	    /* number; `text` goes between the names */
	TERM_SYMBOL,	    /* number */
	TERM_HEX,	    /* bytes, count; `text` goes between them */
	TERM_ARRAY,	    /* bytes, count, size of an element */
	TERM_BITMASK,	    /* bytes */
	TERM_CPU_LIST,	    /* bytes */
};

struct term {
	enum term_kind kind;
	struct integer_type type; /* of a number, or of an element of bytes */
	enum field_place place;
	u32 offset;
	u32 size;
	u64 constant;
	const char *text;
	const struct term *parts[3];
	struct value_name *names;
	size_t name_count;
	u32 depth;
	bool is_unknown; /* it takes a variable or an enum of the kernel's for 0 */
};

struct term_compiler {
	struct arena *arena;
	u64 data_size; /* that the terms read, beside what dynamic fields point to */
};

static inline u64 bits_of(struct integer_type type, u64 value)
{
	return value & UINT64_MAX >> (64 - 8 * type.size);
}

/* A number is kept at 64 bits, with its sign extended if it has one. */
static inline u64 fit_to(struct integer_type type, u64 value)
{
	u32 shift = 64 - 8 * type.size;

	return type.is_signed ? (u64)((s64)(value << shift) >> shift) : bits_of(type, value);
}

/* These return NULL for what is not supported, and if one of their terms is NULL. */
const struct term *add_term(struct term_compiler *compiler, struct term term, int part_count);
const struct term *constant_term(struct term_compiler *compiler, struct integer_type type,
				 u64 value);
const struct term *integer_term(struct term_compiler *compiler, u32 offset, u32 size,
				bool is_signed);
const struct term *cast_term(struct term_compiler *compiler, struct integer_type type,
			     const struct term *term);
const struct term *truth_term(struct term_compiler *compiler, const struct term *term);
const struct term *choice_term(struct term_compiler *compiler, const struct term *condition,
			       const struct term *a, const struct term *b);
const struct term *element_term(struct term_compiler *compiler, const struct term *array,
				const struct term *index);

/* Takes the unsigned form of the operation, and chooses by the types. */
const struct term *binary_term(struct term_compiler *compiler, enum arithmetic_op op,
			       const struct term *a, const struct term *b);

typedef const struct term *term_conversion(struct term_compiler *compiler, const struct term *term);
term_conversion as_number, as_bytes, as_text;

/* The hit must have `data_size` bytes. */
struct print_run {
	const struct point_hit *hit;
	struct buffer *buffer;
	bool failed; /* as a term reached beyond its field, or beyond the hit */
};

u64 term_number(struct print_run *run, const struct term *term);
void term_add_text(struct print_run *run, const struct term *term);

/* The first `count` of them, or NULL if the run fails. */
const u8 *term_bytes(struct print_run *run, const struct term *term, u64 count);

void term_add_hex(struct print_run *run, const struct term *bytes, u64 count, const char *between);

/* As "0,2-3", of the first `bit_count` bits. */
void term_add_bit_list(struct print_run *run, const struct term *bytes, u64 bit_count);

/* As the kernel prints %pI4, %pI6c, %pISpc, %pM, %pU and so on. `letters` follow the p. */
void term_add_address(struct print_run *run, const struct term *bytes, const char *letters);
