#include "base/free_memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"

#define TEXT_SIZE 4096

static const struct hierarchy {
	const char *line; /* in /proc/self/cgroup, before the path */
	const char *root;
	const char *limit;
	const char *usage;
	const char *caches[2]; /* in memory.stat; the usage includes them */
} hierarchies[] = {
	{ "0::",
	  "/sys/fs/cgroup",
	  "memory.max",
	  "memory.current",
	  { "\nactive_file ", "\ninactive_file " } },
	{ ":memory:",
	  "/sys/fs/cgroup/memory",
	  "memory.limit_in_bytes",
	  "memory.usage_in_bytes",
	  { "\ntotal_active_file ", "\ntotal_inactive_file " } },
};

/* Returns what follows the key's first appearance, which is empty if there is none. */
static char *read_after(char *text, const char *folder, const char *name, const char *key)
{
	char *path = format_string("%s/%s", folder, name);
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = file < 0 ? 0 : read(file, text, TEXT_SIZE - 1);

	if (file >= 0)
		close(file);
	free(path);
	text[MAX(size, 0)] = '\0';

	char *found = strstr(text, key);

	return found ? found + strlen(key) : text + strlen(text);
}

static uint64_t read_number(const char *folder, const char *name, const char *key)
{
	char text[TEXT_SIZE];

	return strtoull(read_after(text, folder, name, key), NULL, 10);
}

static uint64_t free_in_cgroup(const struct hierarchy *hierarchy, const char *folder)
{
	uint64_t limit = read_number(folder, hierarchy->limit, "");

	if (!limit || limit > INT64_MAX / 2)
		return UINT64_MAX;

	uint64_t usage = read_number(folder, hierarchy->usage, "");

	for (size_t i = 0; i < ARRAY_SIZE(hierarchy->caches); i++)
		limit += read_number(folder, "memory.stat", hierarchy->caches[i]);
	return limit - MIN(usage, limit);
}

/* In a container, the root of the mount may be the cgroup itself. */
static uint64_t free_in_hierarchy(const struct hierarchy *hierarchy)
{
	char text[TEXT_SIZE];
	const char *path = read_after(text, "/proc/self", "cgroup", hierarchy->line);
	char *folder = format_string("%s%.*s/", hierarchy->root, (int)strcspn(path, "\n"), path);
	uint64_t least = UINT64_MAX;

	for (char *slash; (slash = strrchr(folder + strlen(hierarchy->root), '/'));) {
		*slash = '\0';

		uint64_t here = free_in_cgroup(hierarchy, folder);

		least = MIN(least, here);
	}
	free(folder);
	return least;
}

uint64_t free_memory(void)
{
	uint64_t least = read_number("/proc", "meminfo", "\nMemAvailable:") * 1024
				 ?: (uint64_t)sysconf(_SC_AVPHYS_PAGES) * getpagesize();

	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		uint64_t here = free_in_hierarchy(&hierarchies[i]);

		least = MIN(least, here);
	}
	return least;
}
