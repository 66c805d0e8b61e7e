#include "capture/process/mapped_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/process_maps.h"

/* Only the privileged may follow the links in map_files. */
static bool find_reach(struct mapped_file *file, const struct process_map *map)
{
	file->reach =
		format_string("/proc/%d/map_files/%llx-%llx", file->tid, file->start, file->end);
	if (!stat(file->reach, &file->status))
		return true;
	free(file->reach);
	file->reach = format_string("/proc/%d/root%s", file->tid, map->name);
	return !map->is_deleted && !stat(file->reach, &file->status);
}

static void add_file(struct mapped_files *files, pid_t tid, const struct process_map *map)
{
	struct mapped_file file = { tid, map->start, map->end, map->offset };

	if (!find_reach(&file, map) || !S_ISREG(file.status.st_mode)) {
		free(file.reach);
		return;
	}
	file.path = format_string("%s", map->name);
	APPEND(files->items, files->count, file);
}

struct mapped_files mapped_files_of(pid_t tid)
{
	struct process_maps maps;
	struct mapped_files files = { .readable = process_maps_open(&maps, tid) };

	for (struct process_map map; process_maps_next(&maps, &map);) {
		/* The kernel puts no breakpoint in a shared mapping. */
		if (*map.name == '/' && map.is_executable && map.is_private)
			add_file(&files, maps.tid, &map);
	}
	process_maps_close(&maps);
	return files;
}

bool mapped_file_is_in_reach(const struct mapped_file *file)
{
	struct stat status;

	return !stat(file->reach, &status);
}

void mapped_files_free(struct mapped_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->items[i].path);
		free(files->items[i].reach);
	}
	free(files->items);
}

static bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return stat(one, &a) || stat(other, &b) || (a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

char *foreign_root_of(pid_t tid)
{
	char *root = format_string("/proc/%d/root", tid);
	char *mounts = format_string("/proc/%d/ns/mnt", tid);

	if (is_same_file(root, "/") && is_same_file(mounts, "/proc/self/ns/mnt")) {
		free(root);
		root = NULL;
	}
	free(mounts);
	return root;
}
