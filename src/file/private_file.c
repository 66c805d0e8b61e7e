#include "file/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"

static void give_to_caller_of_sudo(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	uint64_t uid, gid;

	if (!user || !parse_unsigned(user, UINT32_MAX, &uid))
		return;
	if (!group || !parse_unsigned(group, UINT32_MAX, &gid))
		gid = (gid_t)-1;
	/* Some file systems have no owners. */
	(void)!fchown(fd, uid, gid);
}

/* Such as /dev/stdout, which stands for a file that the shell has opened. */
static bool names_descriptor(const char *path)
{
	struct stat status;

	return (!strncmp(path, "/dev/", strlen("/dev/")) ||
		!strncmp(path, "/proc/", strlen("/proc/"))) &&
	       !lstat(path, &status) && S_ISLNK(status.st_mode);
}

static bool move_aside(const char *path, bool is_empty, struct error *error)
{
	char *old = format_string("%s.old", path);
	bool ok =
		!(is_empty ? unlink(path) : rename(path, old)) || errno == ENOENT ||
		FAIL(error, "cannot rename '%s' to '%s': %s; move it away, or give -o another name",
		     path, old, strerror(errno));

	free(old);
	return ok;
}

int private_file_create(const char *path, struct error *error)
{
	struct stat status;
	bool exists = !stat(path, &status);
	bool is_new = !exists || (S_ISREG(status.st_mode) && !names_descriptor(path));

	if (is_new && !lstat(path, &status) && !move_aside(path, !status.st_size, error))
		return -1;

	int fd = open(path, O_WRONLY | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : O_TRUNC), 0600);

	if (fd < 0) {
		error_set(error, "cannot write to '%s': %s; give -o a file that you can write",
			  path, strerror(errno));
	} else if (is_new) {
		fchmod(fd, 0600);
		give_to_caller_of_sudo(fd);
	}
	return fd;
}
