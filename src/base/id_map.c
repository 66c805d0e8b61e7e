#include "base/id_map.h"

#include <stdlib.h>

#include "base/memory.h"

struct id_slot {
	void *value;
	uint32_t id;
};

static size_t home_of(const struct id_map *map, uint32_t id)
{
	return (id * 0x9e3779b97f4a7c15ULL >> 32) & (map->capacity - 1);
}

static struct id_slot *slot_of(const struct id_map *map, uint32_t id)
{
	size_t index = home_of(map, id);

	while (map->slots[index].value && map->slots[index].id != id)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

static void grow(struct id_map *map)
{
	struct id_map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = allocate(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*slot_of(map, old.slots[i].id) = old.slots[i];
	}
	free(old.slots);
}

void *id_map_find(const struct id_map *map, uint32_t id)
{
	return map->count ? slot_of(map, id)->value : NULL;
}

void id_map_put(struct id_map *map, uint32_t id, void *value)
{
	if (2 * map->count >= map->capacity)
		grow(map);

	struct id_slot *slot = slot_of(map, id);

	map->count += !slot->value;
	*slot = (struct id_slot){ value, id };
}

void id_map_remove(struct id_map *map, uint32_t id)
{
	if (!id_map_find(map, id))
		return;

	size_t mask = map->capacity - 1;
	size_t hole = slot_of(map, id) - map->slots;

	/* Later entries of the run move up, unless that would put them before their home. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - home_of(map, map->slots[i].id)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
}

void id_map_free(struct id_map *map)
{
	free(map->slots);
	*map = (struct id_map){ 0 };
}

void *id_map_next(const struct id_map *map, size_t *position)
{
	while (*position < map->capacity) {
		void *value = map->slots[(*position)++].value;

		if (value)
			return value;
	}
	return NULL;
}
