/*
 * Maps keys to pointers, which are never NULL. A zeroed map is empty.
 *
 * An integer is its own key. Any other key is kept in the value: the map is then given its hash,
 * and a function that tells apart the values that share one. A map is used in one of the two ways.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash_map {
	struct hash_slot *slots;
	size_t capacity;
	size_t count;
};

void *hash_map_find(const struct hash_map *map, uint64_t key);
void hash_map_put(struct hash_map *map, uint64_t key, void *value);

/* Returns the value that it had, or NULL. */
void *hash_map_remove(struct hash_map *map, uint64_t key);

/* The value, or a new one of `size` zeroed bytes. */
void *hash_map_ensure(struct hash_map *map, uint64_t key, size_t size)
	__attribute__((returns_nonnull));

typedef bool has_key_function(const void *value, const void *key);

void *hash_map_search(const struct hash_map *map, uint64_t hash, has_key_function *has_key,
		      const void *key);
void hash_map_add(struct hash_map *map, uint64_t hash, void *value);
void hash_map_delete(struct hash_map *map, uint64_t hash, const void *value);

/* Returns the next value or NULL; `*position` starts at 0. The map must not change meanwhile. */
void *hash_map_next(const struct hash_map *map, size_t *position);

#define HASH_MAP_FOR_EACH(type, value, map)                                        \
	for (size_t value##_position = 0; !value##_position; value##_position = 1) \
		for (typeof(type) *(value); ((value) = hash_map_next(map, &value##_position));)

/* Leaves the values alone. The map is then empty. */
void hash_map_free(struct hash_map *map);

/* The same, after `release` has had each value. */
void hash_map_free_with(struct hash_map *map, void (*release)(void *value));
