/* How a value of one of the program's types is laid out in a hit. */
#pragma once

#include "event/point.h"
#include "symbol/types/members.h"

/* A string, which is copied apart from the rest. Offsets count bytes. */
struct text_slot {
	u32 offset;	    /* in the field */
	u64 pointer_offset; /* in the object */
	u64 length_offset;
	bool counted;
};

struct shape {
	struct value_type *type; /* not yet a point's */
	struct text_slot *texts;
	size_t text_count;
};

/* What is larger than `size_limit` is shortened. `type` is NULL if the value cannot be shown. */
struct shape shape_of(struct data_type *type, u32 size_limit);

bool same_value_type(const struct value_type *a, const struct value_type *b);

/* Adds a type and its parts to the point. */
const struct value_type *add_value_type(struct point *point, const struct value_type *type);
