/* What a filter compares, and the steps that find it. Where it is absent, they jump to the end. */
#pragma once

#include "probe/plan/point_plan.h"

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

/* Both return false if the subject is too deep, or has no such part. */
bool subject_enter(struct filter_subject *subject, u64 index);
bool subject_enter_content(struct filter_subject *subject); /* of an optional, or a Go error */

/* Goes on only if the hit has the subject, and sets its base. */
void subject_reach(struct point_plan *plan, struct filter_subject *subject);

/* Where the subject's bytes are in the data. Those of a dynamic field must all be there. */
struct operand subject_locate(struct point_plan *plan, const struct filter_subject *subject,
			      struct operand *size);

/* Returns the offset and the size of a slot's bytes, and goes on only if it has any. */
struct operand open_slot(struct point_plan *plan, struct operand slot, struct operand *size);

/* Returns the index of the variant whose tag is there, and goes on only if that is known. */
struct operand open_variant(struct point_plan *plan, struct operand tag);
