/* Maps ids to pointers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_map {
	struct id_slot *slots;
	size_t capacity;
	size_t count;
};

void *id_map_find(const struct id_map *map, uint32_t id);
void id_map_put(struct id_map *map, uint32_t id, void *value);
void id_map_remove(struct id_map *map, uint32_t id);
void id_map_free(struct id_map *map);

/* Returns the next value or NULL; `*position` starts at 0. The map must not change meanwhile. */
void *id_map_next(const struct id_map *map, size_t *position);
