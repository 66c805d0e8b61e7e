#include "file/perf/perf_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static bool add_part(struct perf_folder *folder, const char *path, struct error *error)
{
	struct perf_part part = { { open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), UINT64_MAX,
				    folder->early_end } };
	struct stat status;

	if (part.stream.fd < 0)
		return FAIL(error, "cannot read %s: %s; the recording needs all its files", path,
			    strerror(errno));
	folder->size += fstat(part.stream.fd, &status) ? 0 : status.st_size;
	APPEND(folder->parts, folder->count, part);
	return true;
}

static size_t count_parts(const char *path)
{
	DIR *listing = opendir(path);
	size_t count = 0;

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		count += !fnmatch("data.+([0-9])", entry->d_name, FNM_EXTMATCH);
	if (listing)
		closedir(listing);
	return count;
}

bool perf_folder_open(struct perf_folder *folder, const char *path, struct error *error)
{
	size_t count = count_parts(path);
	bool ok = true;

	while (ok && folder->count < (count ?: 1)) {
		char *name = format_string("%s/data.%zu", path, folder->count);

		ok = add_part(folder, name, error);
		free(name);
	}
	return ok;
}

void perf_folder_free(struct perf_folder *folder)
{
	for (size_t i = 0; i < folder->count; i++) {
		close(folder->parts[i].stream.fd);
		perf_stream_free(&folder->parts[i].stream);
	}
	free(folder->parts);
}

struct perf_part *perf_folder_earliest(const struct perf_folder *folder)
{
	struct perf_part *earliest = NULL;

	for (size_t i = 0; i < folder->count; i++) {
		struct perf_part *part = &folder->parts[i];

		if (!part->ended && (!earliest || part->settled < earliest->settled))
			earliest = part;
	}
	return earliest;
}
