/* How a value of the program is laid out in a hit, and where each of its parts comes from. */
#pragma once

#include "event/point.h"
#include "symbol/types/go_interfaces.h"

enum shape_kind {
	SHAPE_BYTES,	/* `size` of them, as they are at `location` */
	SHAPE_C_STRING, /* at `location` */
	SHAPE_PHRASE,
	SHAPE_RUN,     /* `count` elements from `location` on; without a part, they are copied */
	SHAPE_ARRAY,   /* its one part is each element in turn */
	SHAPE_STRUCT,  /* `size` bytes at `location`, and parts that are more than their bytes */
	SHAPE_VARIANT, /* the first part whose `condition` holds */
};

struct shape {
	enum shape_kind kind;
	struct value_type *type; /* not yet a point's */
	struct location location;
	u32 size;

	u32 offset;	/* in the shape that it is a part of */
	bool is_apart;	/* its bytes are not at that offset among that shape's own */
	bool is_copied; /* they are, and come with those if they are in memory */
	const struct term *condition;

	struct shape **parts;
	size_t part_count;
	struct value_member *members; /* the type's */
	const struct term *subject;   /* what a variant's conditions look at */
	const struct term *index; /* stands for the element's, in the part of a run or an array */
	const struct term *count;
	u32 share; /* the bytes for a list's elements, and again for what those refer to */
	const struct phrase *phrase;
};

struct shape_limits {
	u32 size;     /* what is larger is shortened */
	u32 share;    /* see above */
	u32 elements; /* of an array; 0 for any number */
};

/* Returns NULL if the value cannot be shown. The shape's `type` does not depend on the location. */
struct shape *shape_of(struct object object, struct shape_limits limits);

/* `length` bytes, shown as a string. */
struct shape *shape_of_bytes(struct arena *arena, struct location start, const struct term *length);
