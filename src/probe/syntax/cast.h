/*
 * The :TYPE after a probe's argument.
 *
 *   u8..u64  s8..s64  x8..x64  u  s  x  char  bool  f32  f64  pointer  be16  be32  be64
 *   ipv4  ipv6  string  ustring  symbol  bWIDTH@OFFSET/BITS  and any of them with [COUNT]
 *   buffer[EXPRESSION[:INTEGER]]
 */
#pragma once

#include "probe/plan/point_plan.h"
#include "probe/syntax/spec.h"

struct cast {
	enum value_kind kind;
	u32 size; /* 0 for u, s and x, which keep the value's own */
	u32 flags;
	u32 count;	 /* of an array, else 0 */
	bool user_space; /* ustring */
	u8 bit_offset;
	u8 bit_size; /* 0 unless it is a bit field */

	/* A buffer's kind is VALUE_STRING. Its length's word has no text. */
	bool is_buffer;
	struct spec_word length;
	u8 length_size; /* 0 unless a type is given for it */
	bool length_is_signed;
};

bool cast_parse(struct cast *cast, const struct spec *spec, const struct spec_word *word,
		struct error *error);

/* `own_size` is that of the value without the cast. */
const struct value_type *cast_type(const struct cast *cast, struct point *point, u32 own_size);

/* Strings, arrays and IPv6 addresses are found through a pointer. */
static inline bool cast_takes_address(const struct cast *cast)
{
	return cast->count || cast->kind == VALUE_STRING || cast->kind == VALUE_IPV6;
}

/* Why a cast cannot apply, and what to write instead. It can if `reason` is NULL. */
struct misfit {
	const char *reason;
	const char *hint;
};

/* For an integer, a pointer or a float of `size` bytes. */
struct misfit cast_misfit(const struct cast *cast, enum value_kind kind, u32 size, u32 word_size);

/* A pointer is as wide as the program's. */
static inline struct cast cast_for_word(struct cast cast, u32 word_size)
{
	cast.size = cast.kind == VALUE_POINTER ? word_size : cast.size;
	return cast;
}

/* Fills the plan's open field, of cast_type(), from a number that is extended to 64 bits. */
void cast_put(const struct cast *cast, struct point_plan *plan, struct operand value,
	      u32 word_size);
