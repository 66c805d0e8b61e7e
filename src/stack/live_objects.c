#include "stack/live_objects.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/process_origin.h"
#include "base/time_units.h"

/* A build runs its compiler again before this, which then need not be parsed anew. */
#define IDLE_LIMIT (250 * NS_PER_MS)

struct live_object {
	struct object *object;
	struct file_id id;
	s64 idle_since; /* or 0 */
};

static struct object *open_object(const struct mapping_record *mapping, const char *path)
{
	char *root = format_string("/proc/%d/root", proc_id(mapping->head.pid));
	int fd = mapping->fd < 0 ? -1 : descriptor_keep(fcntl(mapping->fd, F_DUPFD_CLOEXEC, 0));
	struct object *object =
		object_new(path, mapping->head.flags & MAPPING_OTHER_ROOT ? root : NULL, fd);

	free(root);
	if (mapping->head.flags & MAPPING_VDSO) {
		object->is_own_vdso = mapping->start >> 32;
		return object;
	}
	/* It may have been overwritten since it was opened. */
	object->status.st_ino = mapping->file.inode;
	object->status.st_size = (off_t)mapping->file.size;
	object->status.st_mtim =
		(struct timespec){ (time_t)(mapping->file.modified / NS_PER_SECOND),
				   (long)(mapping->file.modified % NS_PER_SECOND) };
	return object;
}

/* One that could not be opened is tried again. */
static bool is_object_of(const void *value, const void *key)
{
	const struct live_object *live = value;
	const struct mapping_record *mapping = key;
	const struct object *object = live->object;

	return !memcmp(&live->id, &mapping->file, sizeof(live->id)) &&
	       !strcmp(object->path, (const char *)(mapping + 1)) &&
	       (object->fd >= 0 || mapping->fd < 0) &&
	       object->is_own_vdso == (mapping->head.flags & MAPPING_VDSO && mapping->start >> 32);
}

struct object *live_object_of(struct live_objects *objects, const struct mapping_record *mapping)
{
	if (!mapping->path_size)
		return NULL;

	struct live_object *live =
		hash_map_search(&objects->by_inode, mapping->file.inode, is_object_of, mapping);

	if (!live) {
		live = allocate(1, sizeof(*live));
		*live = (struct live_object){ open_object(mapping, (const char *)(mapping + 1)),
					      mapping->file };
		hash_map_add(&objects->by_inode, mapping->file.inode, live);
		APPEND(objects->all, objects->count, live);
	}
	live->idle_since = 0;
	return live->object;
}

bool is_neighbour_of(const struct object *object, const struct mapping_record *mapping)
{
	return object && mapping->neighbour && object->status.st_ino == mapping->neighbour;
}

static bool is_deleted(const struct object *object)
{
	struct stat status;

	return object->fd >= 0 && !fstat(object->fd, &status) && !status.st_nlink;
}

void live_objects_sweep(struct live_objects *objects)
{
	s64 now = read_nanoseconds(CLOCK_MONOTONIC);

	for (size_t i = objects->count; i--;) {
		struct live_object *live = objects->all[i];

		if (live->object->users || live->object->is_own_vdso)
			continue;
		live->idle_since = live->idle_since ?: now;
		if (now - live->idle_since < (s64)IDLE_LIMIT && !is_deleted(live->object))
			continue;
		objects->all[i] = objects->all[--objects->count];
		hash_map_delete(&objects->by_inode, live->id.inode, live);
		object_free(live->object);
		free(live);
	}
}

void live_objects_free(struct live_objects *objects)
{
	while (objects->count)
		object_free(objects->all[--objects->count]->object);
	hash_map_free_with(&objects->by_inode, free);
	free(objects->all);
}
