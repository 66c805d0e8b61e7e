#include "capture/images/overlay.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/files.h"
#include "base/proc_ids.h"
#include "base/scoped.h"
#include "base/text.h"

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

static void add_layers(struct buffer *paths, char *options, const char *root, const char *rest)
{
	for (char *option; (option = strsep(&options, ",\n"));) {
		char *layers = starts_with(option, "lowerdir") ? strchr(option, '=') : NULL;

		layers = layers ? unescape(layers + 1) : NULL;
		for (char *layer; (layer = strsep(&layers, ":"));) {
			if (!*layer)
				continue;
			buffer_printf(paths, "%s%s/%s", layer, root, rest);
			buffer_add_char(paths, '\0');
		}
	}
}

void add_paths_in_layers(struct buffer *paths, char *line, u64 mount, const char *path)
{
	char *options = strrchr(line, ' '), *fields[MOUNT_FIELD_COUNT];

	if (!options || strtoull(line, NULL, 10) != mount)
		return;
	for (int i = 0; i < MOUNT_FIELD_COUNT; i++) {
		if (!(fields[i] = strsep(&line, " ")))
			return;
	}

	size_t length = strlen(unescape(fields[MOUNT_POINT]));

	if (line && !strncmp(path, fields[MOUNT_POINT], length))
		add_layers(paths, options + 1, unescape(fields[MOUNT_ROOT]), path + length);
}

/* The layers are named as their mounter saw them, which is mostly how spoor does. */
static int open_first(const struct buffer *paths)
{
	struct stat status;

	for (size_t next = 0; next < paths->size; next += strlen(paths->bytes + next) + 1) {
		if (!lstat(paths->bytes + next, &status) && S_ISREG(status.st_mode))
			return open(paths->bytes + next,
				    O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	}
	return -1;
}

/* A process that has changed its root does not list the mounts outside it, but spoor may. */
int open_in_lower_layer(const struct image *image, int fd)
{
	struct statfs filesystem;
	struct statx status;

	if (fstatfs(fd, &filesystem) || filesystem.f_type != OVERLAYFS_SUPER_MAGIC ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status))
		return -1;

	SCOPED_MEMORY char *line = NULL;
	SCOPED_BUFFER struct buffer paths = { 0 };
	size_t capacity = 0;

	for (int i = 0; !paths.size && i < 2; i++) {
		SCOPED_FILE FILE *mounts = fopen_path(
			i ? "/proc/%d/mountinfo" : "/proc/self/mountinfo", proc_id(image->tid));

		while (mounts && !paths.size && getline(&line, &capacity, mounts) > 0)
			add_paths_in_layers(&paths, line, status.stx_mnt_id, image->path);
	}
	return open_first(&paths);
}
