#include "base/inherited.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/select.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/scoped.h"

static struct descriptor {
	int fd;
	bool is_kept;
} * descriptors;
static size_t count;

/* One with FD_CLOEXEC was opened by this process. */
static bool survives_exec(int fd)
{
	return fcntl(fd, F_GETFD) == 0;
}

/* Without /proc, it tries the low numbers. */
void inherited_note(void)
{
	size_t listed;
	SCOPED_MEMORY int *open_ones = list_numbers(&listed, "/proc/self/fd");

	for (size_t i = 0; i < (listed ?: FD_SETSIZE); i++) {
		int fd = listed ? open_ones[i] : (int)i;

		if (survives_exec(fd))
			APPEND(descriptors, count, (struct descriptor){ fd, fd == STDERR_FILENO });
	}
}

void inherited_keep(int fd)
{
	for (size_t i = 0; i < count; i++)
		descriptors[i].is_kept |= descriptors[i].fd == fd;
}

static bool is_named(int fd, const char *text)
{
	static const char *const prefixes[] = { "/fd/", ">&", "<&" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		for (const char *next = text; (next = strstr(next, prefixes[i]));) {
			char *end;

			next += strlen(prefixes[i]);
			if (strtol(next, &end, 10) == fd && end > next)
				return true;
		}
	}
	return false;
}

void inherited_keep_named(const char *text)
{
	for (size_t i = 0; i < count; i++)
		descriptors[i].is_kept |= is_named(descriptors[i].fd, text);
}

void inherited_release(void)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	/* A bare chroot has no /dev. */
	if (null < 0)
		null = open("/", O_PATH | O_CLOEXEC);
	for (size_t i = 0; i < count; i++) {
		int fd = descriptors[i].fd;

		/* It may be beyond the limit on descriptors, and so can only be closed. */
		if (!descriptors[i].is_kept && survives_exec(fd) &&
		    dup3(null, fd, fd > STDERR_FILENO ? O_CLOEXEC : 0) < 0)
			close(fd);
	}
	close(null);
}

void inherited_withhold(posix_spawn_file_actions_t *actions, const char *command)
{
	for (size_t i = 0; i < count; i++) {
		if (descriptors[i].fd > STDERR_FILENO && !is_named(descriptors[i].fd, command))
			posix_spawn_file_actions_addclose(actions, descriptors[i].fd);
	}
}
