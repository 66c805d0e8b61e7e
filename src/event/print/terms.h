/* The arguments of a compiled print format. Nothing in a hit is trusted. */
#pragma once

#include "event/point.h"

struct tep_event;
struct tep_print_arg;

enum term_kind {
	/* Numbers. */
	TERM_CONSTANT,
	TERM_INTEGER,	/* a field */
	TERM_OPERATION, /* `constant` is an arithmetic_op */
	TERM_ELEMENT,	/* of `size` bytes: bytes, index */

	TERM_CHOICE, /* condition, then two numbers or two texts */

	/* Bytes, which as text end at a NUL. */
	TERM_BYTES,

	/* Texts. */
	TERM_LITERAL,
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
	enum field_place place;
	u32 offset;
	u32 size;
	u64 constant;
	const char *text;
	const struct term *parts[3];
	struct value_name *names;
	size_t name_count;
};

struct term_compiler {
	struct arena *arena;
	struct tep_event *event;
	u64 data_size; /* that the terms read, beside what dynamic fields point to */
};

typedef const struct term *term_maker(struct term_compiler *compiler,
				      const struct tep_print_arg *argument);

/* These return NULL for what is not supported. The terms do not refer to libtraceevent's. */
const struct term *number_term(struct term_compiler *compiler,
			       const struct tep_print_arg *argument);
const struct term *bytes_term(struct term_compiler *compiler, const struct tep_print_arg *argument);
const struct term *text_term(struct term_compiler *compiler, const struct tep_print_arg *argument);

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
