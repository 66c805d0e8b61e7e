/* Opens a binary by a path, which may lead through /proc or into an archive. */
#include <fcntl.h>
#include <limits.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/members.h"

size_t process_root_length(const char *path)
{
	int length = 0;

	(void)sscanf(path, "/proc/%*[0-9]/root%n", &length);
	return path[length] == '/' ? length : 0;
}

bool is_process_program(const char *path)
{
	int length = 0;

	(void)sscanf(path, "/proc/%*[0-9]/exe%n", &length);
	return length && !path[length];
}

/* The link leads to the file even if that has been deleted, or is in a container. */
static struct binary *open_process_program(const char *link, struct error *error)
{
	char path[PATH_MAX] = "", *deleted = NULL;
	int fd = open(link, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_set(error, "cannot open %s: %s", link, strerror(errno));
		return NULL;
	}
	if (readlink(link, path, sizeof(path) - 1) > 0)
		deleted = strstr(path, " (deleted)");
	if (deleted)
		*deleted = '\0';

	char *root = format_string("%.*sroot", (int)(basename(link) - link), link);
	struct binary *binary = binary_open_descriptor(fd, *path ? path : link, root, error);

	free(root);
	return binary;
}

static struct binary *open_in_archive(const char *path, size_t length, const char *root,
				      struct error *error)
{
	SCOPED_MEMORY char *archive = format_string("%.*s", (int)length, path);
	SCOPED_FD int fd = open_in_root(root && *root ? root : NULL, archive, 0);
	struct member member;

	if (fd < 0) {
		error_set(error, "cannot open %s: %s", archive, strerror(errno));
		return NULL;
	}
	if (!member_named(&member, fd, archive, path + length + strlen(MEMBER_SEPARATOR), error))
		return NULL;

	struct binary *binary = binary_open_member(fd, archive, &member, root, error);

	free(member.name);
	return binary;
}

/* Takes over the descriptor. The user has named the file, so it is worth seeing what else it is. */
static struct binary *open_file(int fd, const char *path, const char *root, struct error *error)
{
	SCOPED_FD int own = fd;
	struct binary *binary =
		binary_open_descriptor(fcntl(own, F_DUPFD_CLOEXEC, 0), path, root, error);
	struct members members = binary ? (struct members){ 0 } : members_in(own, true);

	if (members.count)
		error_set(error, "%s is an archive; name an ELF file in it, as in '%s%s%s'", path,
			  path, MEMBER_SEPARATOR, members.items->name);
	members_free(&members);
	return binary;
}

struct binary *binary_open(const char *path, const char *root, struct error *error)
{
	if (is_process_program(path))
		return open_process_program(path, error);

	size_t root_length = root ? 0 : process_root_length(path);

	if (root_length) {
		char *own_root = format_string("%.*s", (int)root_length, path);
		struct binary *binary = binary_open(path + root_length, own_root, error);

		free(own_root);
		return binary;
	}

	int fd = open_in_root(root && *root ? root : NULL, path, 0);

	if (fd >= 0)
		return open_file(fd, path, root, error);

	int refusal = errno;
	size_t length = archive_path_length(root && *root ? root : NULL, path);

	if (length)
		return open_in_archive(path, length, root, error);
	errno = refusal;
	error_set(error, "cannot open %s: %s", path, strerror(errno));
	return NULL;
}
