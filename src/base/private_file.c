#include "base/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file_owner.h"
#include "base/memory.h"
#include "base/scoped.h"

#define ATTEMPT_LIMIT 100
#define LINK_LIMIT 8
#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)

/* What the steps return in place of a descriptor. */
enum {
	FAILED = -1,
	TRY_AGAIN = -2,
	IN_USE = -3, /* by another recording */
	NOT_FOLLOWED = -4,
};

struct request {
	const char *path;
	struct error *error;
	bool appends;
	bool is_recording;
	bool must_be_free;
	struct timespec start;
};

/* What has a name, pinned so that its inode's number cannot be reused. */
struct entry {
	const char *path;
	int handle;
	struct stat status;
};

static int fail(const struct request *request)
{
	error_set(request->error, "cannot write to '%s': %s; give -o a file that you can write",
		  request->path, strerror(errno));
	return FAILED;
}

static int refuse(const struct request *request, const char *cause, const char *remedy)
{
	error_set(request->error, "will not %s to '%s', as it %s; %s",
		  request->appends ? "append" : "write", request->path, cause, remedy);
	return FAILED;
}

static bool pin(struct entry *entry, const char *path)
{
	*entry = (struct entry){ path, open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC) };
	if (entry->handle >= 0 && !fstat(entry->handle, &entry->status))
		return true;
	if (entry->handle >= 0)
		close(entry->handle);
	return false;
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == other->st_dev &&
	       status.st_ino == other->st_ino;
}

static bool has_name(int fd, const char *path)
{
	struct stat named;

	return !lstat(path, &named) && is_same_file(fd, &named);
}

/* Such as /proc/self/fd/1 or trace_marker, which nobody can have planted, and which store nothing.
 */
static bool is_kernel_interface(const struct entry *entry)
{
	struct statfs system;

	return !fstatfs(entry->handle, &system) &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
		system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC);
}

static int open_pinned(const struct request *request, const struct entry *entry)
{
	int fd = open(entry->path, WRITE_FLAGS | O_NOFOLLOW | (request->appends ? O_APPEND : 0));

	if (fd < 0)
		return has_name(entry->handle, entry->path) ? fail(request) : TRY_AGAIN;
	if (is_same_file(fd, &entry->status))
		return fd;
	close(fd);
	return TRY_AGAIN;
}

static int open_kernel_interface(const struct request *request, const struct entry *entry)
{
	int fd = open(entry->path, WRITE_FLAGS | (request->appends ? O_APPEND : O_TRUNC));

	return fd < 0 ? fail(request) : fd;
}

/* In a user namespace, the owner of /dev/stdout is not called root. */
static bool is_trusted_link(const struct entry *link)
{
	struct stat root;

	return is_trusted_owner(link->status.st_uid) ||
	       (!stat("/", &root) && root.st_uid == link->status.st_uid);
}

static char *target_of(const struct entry *link)
{
	char target[PATH_MAX] = "";
	const char *slash = strrchr(link->path, '/');

	if (readlinkat(link->handle, "", target, sizeof(target) - 1) <= 0)
		return NULL;
	return format_string("%.*s%s", slash && *target != '/' ? (int)(slash + 1 - link->path) : 0,
			     link->path, target);
}

char *resolve_trusted_links(const char *path)
{
	char *resolved = copy_string(path);
	struct entry entry;

	for (int i = 0; i < LINK_LIMIT && pin(&entry, resolved); i++) {
		bool is_followed = S_ISLNK(entry.status.st_mode) && is_trusted_link(&entry) &&
				   !is_kernel_interface(&entry);
		char *target = is_followed ? target_of(&entry) : NULL;

		close(entry.handle);
		if (!target)
			break;
		free(resolved);
		resolved = target;
	}
	return resolved;
}

/* Only to a terminal or the like, or to a file that is open already, as /dev/stdout leads. */
static int follow(const struct request *request)
{
	SCOPED_MEMORY char *target = resolve_trusted_links(request->path);
	int fd = NOT_FOLLOWED;
	struct entry end;

	if (pin(&end, target)) {
		if (S_ISCHR(end.status.st_mode))
			fd = open_pinned(request, &end);
		else if (S_ISLNK(end.status.st_mode) && is_kernel_interface(&end))
			fd = open_kernel_interface(request, &end);
		close(end.handle);
	} else if (!strncmp(target, "/proc/", strlen("/proc/"))) {
		/* /dev/stdout must stay, also where /proc is missing. */
		fd = fail(request);
	}
	return fd;
}

static int move_aside(const struct request *request, const struct entry *entry)
{
	SCOPED_MEMORY char *old = format_string("%s.old", entry->path);
	bool ok = !has_name(entry->handle, entry->path) ||
		  !(entry->status.st_size ? rename(entry->path, old) : unlink(entry->path)) ||
		  errno == ENOENT ||
		  FAIL(request->error,
		       "cannot rename '%s' to '%s': %s; move it away, or give -o another name",
		       entry->path, old, strerror(errno));

	return ok ? TRY_AGAIN : FAILED;
}

static int take_link(const struct request *request, const struct entry *link)
{
	int fd = follow(request);

	if (fd != NOT_FOLLOWED)
		return fd;
	if (request->appends)
		return refuse(request, "is a symbolic link", "give -o the file that it leads to");
	return move_aside(request, link);
}

/* On vfat, or NFS that squashes root, the user's own files have another owner. A new one tells. */
static bool is_own(const struct entry *entry)
{
	if (is_trusted_owner(entry->status.st_uid))
		return true;

	SCOPED_MEMORY char *name = format_string("%s.XXXXXX", entry->path);
	int fd = mkostemp(name, O_CLOEXEC);
	struct stat status;
	bool own = fd >= 0 && !fstat(fd, &status) && status.st_dev == entry->status.st_dev &&
		   status.st_uid == entry->status.st_uid;

	if (fd >= 0) {
		unlink(name);
		close(fd);
	}
	return own;
}

/* The user's own is written in place, as tail -f and whoever has made it with mktemp expect. */
static int take_old_text(const struct request *request, const struct entry *entry)
{
	const char *flaw = !is_own(entry) ? "belongs to another user, who could read it"
			   : entry->status.st_nlink > 1 ? "has other hard links"
							: NULL;

	if (flaw && request->appends)
		return refuse(request, flaw, "copy it, or give -o another name");

	int fd = open_pinned(request, entry);

	if (fd < 0)
		return fd;
	if (flaw) {
		close(fd);
		return move_aside(request, entry);
	}
	make_private(fd);
	if (request->appends || !ftruncate(fd, 0))
		return fd;
	fail(request);
	close(fd);
	return FAILED;
}

/* A recording is locked while it is written. Some file systems have no locks. */
static bool lock(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

static bool was_written_since(const struct entry *entry, struct timespec start)
{
	struct stat status;

	return !fstat(entry->handle, &status) &&
	       nanoseconds_of(status.st_mtim) >= nanoseconds_of(start) &&
	       nanoseconds_of(status.st_mtim) <= read_nanoseconds(CLOCK_REALTIME);
}

/* The lock also keeps two runs from both renaming, the second the new file of the first. */
static int take_old_recording(const struct request *request, const struct entry *entry)
{
	SCOPED_FD int fd =
		open(entry->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool is_in_use = (fd >= 0 && !lock(fd)) || was_written_since(entry, request->start);

	return is_in_use ? IN_USE : move_aside(request, entry);
}

static int take_existing(const struct request *request, const struct entry *entry)
{
	mode_t mode = entry->status.st_mode;

	if (is_kernel_interface(entry))
		return open_kernel_interface(request, entry);
	if (S_ISLNK(mode))
		return take_link(request, entry);
	if (S_ISREG(mode))
		return (request->is_recording ? take_old_recording : take_old_text)(request, entry);
	if (S_ISFIFO(mode) && !is_trusted_owner(entry->status.st_uid))
		return refuse(request, "is a FIFO of another user, who could read it",
			      "give -o another name, or if you mean it, -o /dev/fd/3 3>FIFO");
	return open_pinned(request, entry);
}

static int take_new(const struct request *request, int fd)
{
	/* Until it is locked, another run may take it for an old one. */
	if (request->is_recording && !(lock(fd) && has_name(fd, request->path))) {
		close(fd);
		return IN_USE;
	}
	make_private(fd);
	return fd;
}

static int attempt(const struct request *request)
{
	int fd = open(request->path,
		      WRITE_FLAGS | O_CREAT | O_EXCL | (request->appends ? O_APPEND : 0), 0600);
	struct entry entry;

	if (fd >= 0)
		return take_new(request, fd);
	if (errno != EEXIST)
		return fail(request);
	if (request->must_be_free)
		return IN_USE;
	if (!pin(&entry, request->path))
		return errno == ENOENT ? TRY_AGAIN : fail(request);
	fd = take_existing(request, &entry);
	close(entry.handle);
	return fd;
}

static int open_private(const struct request *request)
{
	for (int i = 0; i < ATTEMPT_LIMIT; i++) {
		int fd = attempt(request);

		if (fd != TRY_AGAIN)
			return fd;
	}
	return refuse(request, "keeps being replaced", "give -o a name in a folder of your own");
}

int private_file_open(const char *path, bool append, struct error *error)
{
	return open_private(&(struct request){ path, error, append });
}

int private_file_create(const char *path, struct timespec start, char **chosen, struct error *error)
{
	struct request request = { .error = error, .is_recording = true, .start = start };

	for (unsigned int number = 0;; number++) {
		*chosen = number ? format_string("%s.%u", path, number) : copy_string(path);
		request.path = *chosen;
		request.must_be_free = number;

		int fd = open_private(&request);

		if (fd != IN_USE)
			return fd;
		free(*chosen);
	}
}
