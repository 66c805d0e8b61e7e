#include "stack/interning.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"

#define FIRST_CAPACITY 1024

/* With 128 bits of hash, the bytes need not be kept. */
struct interned {
	XXH128_hash_t hash;
	u32 id;
};

static struct interned *slot_for(const struct interning *interning, XXH128_hash_t hash)
{
	for (size_t i = hash.low64;; i++) {
		struct interned *slot = &interning->slots[i & (interning->capacity - 1)];

		if (!slot->id ||
		    (slot->hash.low64 == hash.low64 && slot->hash.high64 == hash.high64))
			return slot;
	}
}

static void grow(struct interning *interning)
{
	struct interned *old = interning->slots;
	size_t old_capacity = interning->capacity;

	interning->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
	interning->slots = allocate(interning->capacity, sizeof(*old));
	for (size_t i = 0; i < old_capacity; i++) {
		if (old[i].id)
			*slot_for(interning, old[i].hash) = old[i];
	}
	free(old);
}

u32 intern(struct interning *interning, enum definition_kind kind, const void *bytes, size_t size,
	   struct buffer *batch)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);

	hash.high64 += kind;
	if (interning->count >= interning->capacity / 2)
		grow(interning);

	struct interned *slot = slot_for(interning, hash);

	if (!slot->id) {
		*slot = (struct interned){ hash, ++interning->last_id[kind] };
		interning->count++;
		add_definition(batch, kind, slot->id, bytes, size);
	}
	return slot->id;
}

void interning_free(struct interning *interning)
{
	free(interning->slots);
}
