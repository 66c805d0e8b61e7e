/*
 * The files that the processes of a capture map. Each is closed once nothing maps it, so that it
 * takes no room and its file system can be unmounted. A zeroed one is empty.
 */
#pragma once

#include "abi/image.h"
#include "base/hash_map.h"
#include "stack/object.h"

struct live_objects {
	struct hash_map by_inode;
	struct live_object **all;
	size_t count;
};

/* NULL if the mapping has no file. It copies the descriptor if it needs it. */
struct object *live_object_of(struct live_objects *objects, const struct mapping_record *mapping);

/* Whether the mapping, which has no file with a name, lies next to this one. */
bool is_neighbour_of(const struct object *object, const struct mapping_record *mapping);

void live_objects_sweep(struct live_objects *objects);
void live_objects_free(struct live_objects *objects);
