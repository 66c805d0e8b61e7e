#include "base/process_maps.h"

#include <sys/uio.h>

#include "base/files.h"
#include "base/proc_ids.h"
#include "base/scoped.h"

#define DELETED " (deleted)"
#define MINOR_BITS 20

static bool has_memory(pid_t tid)
{
	char byte;

	return process_vm_readv(tid, &(struct iovec){ &byte, 1 }, 1, &(struct iovec){ NULL, 1 }, 1,
				0) >= 0 ||
	       errno != ESRCH;
}

pid_t thread_with_memory(pid_t pid)
{
	if (has_memory(pid))
		return pid;

	size_t count;
	SCOPED_MEMORY pid_t *tids = proc_list_ids(&count, pid);

	for (size_t i = 0; i < count; i++) {
		if (has_memory(tids[i]))
			return tids[i];
	}
	return 0;
}

bool process_maps_open(struct process_maps *maps, pid_t pid)
{
	*maps = (struct process_maps){ thread_with_memory(pid) ?: pid };
	maps->file = fopen_path("/proc/%d/maps", proc_id(maps->tid));
	return maps->file;
}

static bool drop_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), size = strlen(suffix);

	if (length < size || strcmp(text + length - size, suffix) != 0)
		return false;
	text[length - size] = '\0';
	return true;
}

/* START-END MODE OFFSET MAJOR:MINOR INODE NAME */
static bool parse_line(char *next, struct process_map *map)
{
	map->start = strtoull(next, &next, 16);
	map->end = strtoull(next + !!*next, &next, 16);
	if (strlen(next) < strlen(" rwxp "))
		return false;
	map->is_readable = next[1] == 'r';
	map->is_writable = next[2] == 'w';
	map->is_executable = next[3] == 'x';
	map->is_private = next[4] == 'p';
	map->offset = strtoull(next + strlen(" rwxp "), &next, 16);
	map->device = strtoull(next, &next, 16) << MINOR_BITS;
	map->device |= strtoull(next + !!*next, &next, 16);
	map->inode = strtoull(next, &next, 10);
	next += strspn(next, " ");
	drop_suffix(next, "\n");
	map->is_deleted = drop_suffix(next, DELETED);
	map->name = next;
	return true;
}

bool process_maps_next(struct process_maps *maps, struct process_map *map)
{
	while (maps->file && getline(&maps->line, &maps->capacity, maps->file) > 0) {
		if (parse_line(maps->line, map))
			return true;
	}
	return false;
}

void process_maps_close(struct process_maps *maps)
{
	if (maps->file)
		fclose(maps->file);
	free(maps->line);
}
