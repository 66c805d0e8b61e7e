/* Which casts apply to which values, and to which of their bytes. */
#pragma once

#include "probe/syntax/cast.h"
#include "probe/values/value_scope.h"

/* What a cast to a string, a buffer, an array or an address in network order refers to. */
struct cast_memory {
	struct location start;
	struct data_type *type; /* of what is there, or of each element; NULL if unknown */
	u64 size;		/* 0 if it may go on */
	bool is_pointed_to;

	bool is_sequence;
	const struct term *length; /* of that, in bytes */
};

struct cast_memory cast_memory_of(struct meaning meaning);

/* `node` is the value's expression. */
struct misfit misfit_of(const struct cast *cast, struct meaning meaning, const struct node *node);
