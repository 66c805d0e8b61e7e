#include "base/free_memory.h"

#include <sys/param.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/scoped.h"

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

static uint64_t read_number(const char *folder, const char *name, const char *key)
{
	SCOPED_MEMORY char *text = read_file(NULL, "%s/%s", folder, name);

	return strtoull(text_after(text, key), NULL, 10);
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
	SCOPED_MEMORY char *text = read_file(NULL, "/proc/self/cgroup");
	const char *path = text_after(text, hierarchy->line);
	SCOPED_MEMORY char *folder =
		format_string("%s%.*s/", hierarchy->root, (int)strcspn(path, "\n"), path);
	uint64_t least = UINT64_MAX;

	for (char *slash; (slash = strrchr(folder + strlen(hierarchy->root), '/'));) {
		*slash = '\0';

		uint64_t here = free_in_cgroup(hierarchy, folder);

		least = MIN(least, here);
	}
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
