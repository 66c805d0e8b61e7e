#include "capture/images/overlay.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/memory.h"

#define ESCAPE_SIZE 4

/* The fields of /proc/PID/mountinfo. */
enum {
	MOUNT_ID,
	MOUNT_ROOT = 3,
	MOUNT_POINT,
	MOUNT_FIELD_COUNT
};

/* Spaces, commas and the like stand as \040. */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= ESCAPE_SIZE - 1;

		*to = (char)(is_escape ? (from[1] & 3) << 6 | (from[2] & 7) << 3 | (from[3] & 7)
				       : *from);
		from += is_escape ? ESCAPE_SIZE : 1;
	}
	*to = '\0';
	return text;
}

/* The layers are named as their mounter saw them, which is mostly how spoor does. */
static int open_in_layers(char *options, const char *root, const char *rest)
{
	int fd = -1;

	for (char *option; fd < 0 && (option = strsep(&options, ",\n"));) {
		char *layers = strncmp(option, "lowerdir", strlen("lowerdir"))
				       ? NULL
				       : strchr(option, '=');

		layers = layers ? unescape(layers + 1) : NULL;
		for (char *layer; fd < 0 && (layer = strsep(&layers, ":"));) {
			char *path = format_string("%s%s/%s", layer, root, rest);
			struct stat status;

			if (*layer && !lstat(path, &status) && S_ISREG(status.st_mode))
				fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
			free(path);
		}
	}
	return fd;
}

static int open_by_mount(char *line, u64 mount, const char *path)
{
	char *options = strrchr(line, ' '), *fields[MOUNT_FIELD_COUNT];

	if (!options || strtoull(line, NULL, 10) != mount)
		return -1;
	for (int i = 0; i < MOUNT_FIELD_COUNT; i++) {
		if (!(fields[i] = strsep(&line, " ")))
			return -1;
	}

	size_t length = strlen(unescape(fields[MOUNT_POINT]));

	if (strncmp(path, fields[MOUNT_POINT], length) != 0)
		return -1;
	return open_in_layers(options + 1, unescape(fields[MOUNT_ROOT]), path + length);
}

/* A process that has changed its root does not list the mounts outside it, but spoor may. */
int open_in_lower_layer(const struct image *image, int fd)
{
	struct statfs filesystem;
	struct statx status;

	if (fstatfs(fd, &filesystem) || filesystem.f_type != OVERLAYFS_SUPER_MAGIC ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status))
		return -1;

	char *own = format_string("/proc/%d/mountinfo", image->tid), *line = NULL;
	const char *lists[] = { "/proc/self/mountinfo", own };
	size_t capacity = 0;
	int lower = -1;

	for (size_t i = 0; lower < 0 && i < ARRAY_SIZE(lists); i++) {
		FILE *mounts = fopen(lists[i], "re");

		while (mounts && lower < 0 && getline(&line, &capacity, mounts) > 0)
			lower = open_by_mount(line, status.stx_mnt_id, image->path);
		if (mounts)
			fclose(mounts);
	}
	free(line);
	free(own);
	return lower;
}
