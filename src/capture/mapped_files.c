#include "capture/mapped_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define DELETED " (deleted)"

static void drop_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), size = strlen(suffix);

	if (length > size && !strcmp(text + length - size, suffix))
		text[length - size] = '\0';
}

/* Only the privileged may follow the links in map_files. */
static bool find_reach(struct mapped_file *file, const char *path)
{
	file->reach =
		format_string("/proc/%d/map_files/%llx-%llx", file->tid, file->start, file->end);
	if (!stat(file->reach, &file->status))
		return true;
	free(file->reach);
	file->reach = format_string("/proc/%d/root%s", file->tid, path);
	return !stat(file->reach, &file->status);
}

/* START-END MODE OFFSET DEVICE INODE PATH */
static void add_line(struct mapped_files *files, pid_t tid, char *line)
{
	struct mapped_file file = { tid };
	char *path = strchr(line, '/');

	file.start = strtoull(line, &line, 16);
	file.end = strtoull(line + 1, &line, 16);
	/* The kernel puts no breakpoint in a shared mapping. */
	if (!path || path - line < (ptrdiff_t)strlen(" rwxp ") || line[3] != 'x' || line[4] != 'p')
		return;
	file.offset = strtoull(line + strlen(" rwxp"), NULL, 16);
	drop_suffix(path, "\n");
	if (!find_reach(&file, path) || !S_ISREG(file.status.st_mode)) {
		free(file.reach);
		return;
	}
	drop_suffix(path, DELETED);
	file.path = format_string("%s", path);
	APPEND(files->items, files->count, file);
}

struct mapped_files mapped_files_of(pid_t tid)
{
	struct mapped_files files = { 0 };
	char name[32], *line = NULL;
	size_t capacity = 0;

	snprintf(name, sizeof(name), "/proc/%d/maps", tid);

	FILE *maps = fopen(name, "re");

	if (!maps)
		return files;
	while (getline(&line, &capacity, maps) > 0)
		add_line(&files, tid, line);
	fclose(maps);
	free(line);
	files.readable = true;
	return files;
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
