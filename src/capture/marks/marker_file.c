#include "capture/marks/marker_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/scoped.h"

#define PREFIX "spoor-marker-"
#define CLEANER_WAIT_MS 1000
#define MODE 0622 /* the program may become any user */

/* A spoor locks its file, and only then gives it this mode. */
static void remove_if_abandoned(const char *path)
{
	SCOPED_FD int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (!fstat(file, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
	    (status.st_mode & 0777) != 0600 && !flock(file, LOCK_EX | LOCK_NB))
		unlink(path);
}

static void remove_abandoned(const char *folder)
{
	SCOPED_MEMORY char *pattern = format_string("%s/" PREFIX "??????", folder);
	glob_t found;

	if (!glob(pattern, GLOB_NOSORT, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			remove_if_abandoned(found.gl_pathv[i]);
		globfree(&found);
	}
}

static void remove_file(int unused, const char *path)
{
	unlink(path);
}

static bool create_in(struct marker_file *file, const char *folder)
{
	char *path = format_string("%s/" PREFIX "XXXXXX", folder);

	remove_abandoned(folder);
	*file = (struct marker_file){ path, mkostemp(path, O_CLOEXEC) };
	if (file->descriptor >= 0 && !flock(file->descriptor, LOCK_SH) &&
	    !fchmod(file->descriptor, MODE) &&
	    cleaner_start(&file->cleaner, &(struct last_job){ remove_file, -1, path })) {
		snprintf(file->name, sizeof(file->name), "%s", path + strlen(folder) + 1);
		return true;
	}

	int code = errno;

	marker_file_remove(file);
	errno = code;
	return false;
}

bool marker_file_create(struct marker_file *file, struct error *error)
{
	return create_in(file, "/dev/shm") || create_in(file, "/tmp") ||
	       FAIL(error,
		    "cannot create the file for $SPOOR_MARKER in /dev/shm or /tmp: %s; make one writable, or name the events with -e and leave out marks",
		    strerror(errno));
}

bool marker_file_check(struct marker_file *file, bool targets_ended, bool is_written,
		       struct error *error)
{
	struct stat status;
	bool has_bytes =
		file->path && !is_written && !fstat(file->descriptor, &status) && status.st_size;

	/* A target may not have reached its hook yet, or may have written since the detach. */
	file->missed_bytes |= has_bytes && (targets_ended || file->had_bytes);
	file->had_bytes = has_bytes;
	return !file->missed_bytes ||
	       FAIL(error,
		    "marks are missing: $SPOOR_MARKER was written by a process that is not traced, or through io_uring or mmap; use -f, and write()");
}

void marker_file_empty(struct marker_file *file)
{
	file->had_bytes = false;
	/* If this fails, the file only takes up room. */
	(void)!ftruncate(file->descriptor, 0);
}

void marker_file_remove(struct marker_file *file)
{
	if (file->path && file->descriptor >= 0) {
		unlink(file->path);
		marker_file_empty(file);
		close(file->descriptor);
	}
	if (file->path && file->cleaner.pid > 0) {
		cleaner_release(&file->cleaner);
		cleaner_await(&file->cleaner, CLEANER_WAIT_MS);
	}
	free(file->path);
	file->path = NULL;
}

bool has_trace_marker_open(pid_t pid)
{
	size_t count;
	SCOPED_MEMORY int *descriptors = list_numbers(&count, "/proc/%d/fd", proc_id(pid));
	char link[64], target[256];

	for (size_t i = 0; i < count; i++) {
		snprintf(link, sizeof(link), "/proc/%d/fd/%d", proc_id(pid), descriptors[i]);

		ssize_t size = readlink(link, target, sizeof(target));

		if (size > 0 && memmem(target, size, "/trace_marker", strlen("/trace_marker")))
			return true;
	}
	return false;
}
