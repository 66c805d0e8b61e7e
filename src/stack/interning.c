#include "stack/interning.h"

#include <xxhash.h>

/* With 128 bits of hash, the bytes need not be kept. */
struct interned {
	u64 upper_hash; /* the lower half is the map's */
	u32 id;
};

static bool has_upper_hash(const void *value, const void *key)
{
	return ((const struct interned *)value)->upper_hash == *(const u64 *)key;
}

u32 intern(struct interning *interning, enum definition_kind kind, const void *bytes, size_t size,
	   struct buffer *batch)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);
	u64 upper = hash.high64 + kind;
	struct interned *known =
		hash_map_search(&interning->by_hash, hash.low64, has_upper_hash, &upper);

	if (!known) {
		known = arena_allocate(&interning->arena, 1, sizeof(*known));
		*known = (struct interned){ upper, ++interning->last_id[kind] };
		hash_map_add(&interning->by_hash, hash.low64, known);
		add_definition(batch, kind, known->id, bytes, size);
	}
	return known->id;
}

void interning_free(struct interning *interning)
{
	hash_map_free(&interning->by_hash);
	arena_free(&interning->arena);
}
