/* One comparison of a filter, as parsed, and the steps for it. */
#pragma once

#include "probe/plan/point_plan.h"
#include "probe/syntax/spec.h"

enum relation {
	COMPARE_EQUAL,
	COMPARE_UNEQUAL,
	COMPARE_AT_MOST,
	COMPARE_AT_LEAST,
	COMPARE_LESS,
	COMPARE_MORE,
	COMPARE_BITS,
	COMPARE_GLOB,
};

#define FILTER_HOP_LIMIT 8

/* A way into an element of a list or a string, or into a variant, which a hit may lack. */
struct filter_hop {
	const struct value_type *type;
	u32 offset; /* of the list or the variant, as the subject's was */
	u64 index;
};

/* A field or a part of one; or, without a field, a register. */
struct filter_subject {
	const struct point_field *field;
	const struct value_type *type;
	u32 offset; /* in the field, or in the last element */
	u8 bit_offset;
	u8 bit_size;
	u8 source;		/* the enum point_register */
	bool is_text;		/* it points to a string, which is not in the data */
	enum point_space space; /* of that string */

	struct filter_hop hops[FILTER_HOP_LIMIT];
	u32 hop_count;
	struct operand base; /* where in the data the offset counts from, once the hops are taken */
};

struct comparison {
	struct filter_subject subject;
	enum relation relation;
	const char *literal;
	bool quoted;

	/* For errors: the filter, and where each part is in it. */
	const char *text;
	struct spec_word subject_word, relation_word, literal_word;
};

/* Both return false if the subject is too deep, or has no such part. */
bool subject_enter(struct filter_subject *subject, u64 index);
bool subject_enter_content(struct filter_subject *subject); /* of an optional, or a Go error */

/* Adds steps that set the variable `result`. */
bool comparison_compile(struct point_plan *plan, struct comparison *comparison,
			struct operand result, struct error *error);
