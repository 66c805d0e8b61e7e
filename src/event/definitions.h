/* What the ids in records stand for. A zeroed struct definitions is empty. */
#pragma once

#include "abi/record.h"
#include "base/buffer.h"
#include "base/hash_map.h"

struct definition {
	/* What the bytes of a DEFINE_POINT or a DEFINE_FILE say; NULL if they are damaged. */
	struct point *point;
	char *path;
	struct definition *replaced; /* a point lasts as long as the definitions */

	u64 size;
	char bytes[]; /* with a NUL after them */
};

struct definitions {
	struct hash_map of_kind[DEFINITION_KIND_COUNT];
	u64 size;	 /* in memory */
	u32 value_limit; /* one more than the bytes or elements to show of a probe's value; or 0 */
};

/* Appends a RECORD_DEFINITION. */
void add_definition(struct buffer *batch, enum definition_kind kind, u32 id, const void *bytes,
		    size_t size);

/* A second definition of an id replaces the first, unless they are equal. */
void definitions_take(struct definitions *definitions, const struct definition_record *record);
void definitions_free(struct definitions *definitions);

/* For the owner, before it passes on a hit: makes the point ready to print. NULL if it has none. */
const struct point *definitions_prepare_point(struct definitions *definitions, u32 id);

/* Nanoseconds since 1970. `first_offset` holds until the clock first changes. */
u64 unix_time_of(const struct definitions *definitions, s64 first_offset, u64 time);

/* Returns NULL if there is none, as after damage to a recording. */
static inline const struct definition *definitions_find(const struct definitions *definitions,
							enum definition_kind kind, u32 id)
{
	return definitions ? hash_map_find(&definitions->of_kind[kind], id) : NULL;
}

static inline const char *defined_name(const struct definitions *definitions,
				       enum definition_kind kind, u32 id)
{
	const struct definition *definition = definitions_find(definitions, kind, id);

	return definition && definition->size ? definition->bytes : NULL;
}
