#include "base/hash_map.h"

#include <stdlib.h>

#include "base/memory.h"

struct hash_slot {
	void *value;
	uint64_t key;
};

static size_t home_of(const struct hash_map *map, uint64_t key)
{
	return ((key ^ key >> 32) * 0x9e3779b97f4a7c15ULL >> 32) & (map->capacity - 1);
}

/* The slot of the first value with this key that `has_key` accepts, or else a free one. */
static inline struct hash_slot *slot_of(const struct hash_map *map, uint64_t hash,
					has_key_function *has_key, const void *key)
{
	for (size_t index = home_of(map, hash);; index = (index + 1) & (map->capacity - 1)) {
		struct hash_slot *slot = &map->slots[index];

		if (!slot->value || (slot->key == hash && (!has_key || has_key(slot->value, key))))
			return slot;
	}
}

static bool is_same(const void *value, const void *other)
{
	return value == other;
}

static void grow(struct hash_map *map)
{
	struct hash_map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = allocate(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*slot_of(map, old.slots[i].key, is_same, NULL) = old.slots[i];
	}
	free(old.slots);
}

static void store(struct hash_map *map, uint64_t hash, has_key_function *has_key, void *value)
{
	if (2 * map->count >= map->capacity)
		grow(map);

	struct hash_slot *slot = slot_of(map, hash, has_key, NULL);

	map->count += !slot->value;
	*slot = (struct hash_slot){ value, hash };
}

static void *take_out(struct hash_map *map, uint64_t hash, has_key_function *has_key,
		      const void *key)
{
	struct hash_slot *slot = map->count ? slot_of(map, hash, has_key, key) : NULL;

	if (!slot || !slot->value)
		return NULL;

	void *value = slot->value;
	size_t mask = map->capacity - 1, hole = slot - map->slots;

	/* Later entries of the run move up, unless that would put them before their home. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void *hash_map_find(const struct hash_map *map, uint64_t key)
{
	return map->count ? slot_of(map, key, NULL, NULL)->value : NULL;
}

void hash_map_put(struct hash_map *map, uint64_t key, void *value)
{
	store(map, key, NULL, value);
}

void *hash_map_remove(struct hash_map *map, uint64_t key)
{
	return take_out(map, key, NULL, NULL);
}

void *hash_map_ensure(struct hash_map *map, uint64_t key, size_t size)
{
	void *value = hash_map_find(map, key);

	if (!value)
		hash_map_put(map, key, value = allocate(1, size));
	return value;
}

void *hash_map_search(const struct hash_map *map, uint64_t hash, has_key_function *has_key,
		      const void *key)
{
	return map->count ? slot_of(map, hash, has_key, key)->value : NULL;
}

void hash_map_add(struct hash_map *map, uint64_t hash, void *value)
{
	store(map, hash, is_same, value);
}

void hash_map_delete(struct hash_map *map, uint64_t hash, const void *value)
{
	take_out(map, hash, is_same, value);
}

void *hash_map_next(const struct hash_map *map, size_t *position)
{
	while (*position < map->capacity) {
		void *value = map->slots[(*position)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void hash_map_free(struct hash_map *map)
{
	free(map->slots);
	*map = (struct hash_map){ 0 };
}

void hash_map_free_with(struct hash_map *map, void (*release)(void *value))
{
	HASH_MAP_FOR_EACH (void, value, map)
		release(value);
	hash_map_free(map);
}
