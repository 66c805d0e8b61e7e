#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define WANTED (1U << 20)
#define NEEDED_TO_START 160
#define LEFT_FREE 16

static struct rlimit given;
static rlim_t limit = RLIM_INFINITY;
static bool ran_out;

static bool enough_are_free(void)
{
	int found = 0;

	for (int fd = 0; (rlim_t)fd < limit && found < NEEDED_TO_START; fd++)
		found += fcntl(fd, F_GETFD) < 0;
	return found == NEEDED_TO_START;
}

bool descriptors_provide(struct error *error)
{
	getrlimit(RLIMIT_NOFILE, &given);
	limit = WANTED;
	if (given.rlim_max > limit || setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit })) {
		limit = given.rlim_max;
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit });
	}
	return enough_are_free() ||
	       FAIL(error,
		    "tracing takes up to %d file descriptors, and the limit of %lu leaves fewer; raise it (ulimit -n)",
		    NEEDED_TO_START, limit);
}

void descriptors_restore_limit(void)
{
	if (given.rlim_max)
		setrlimit(RLIMIT_NOFILE, &given);
}

/* The kernel hands out the lowest free number, so a high one means that all below are taken. */
int descriptor_keep(int fd)
{
	if (fd < 0 || (rlim_t)fd + LEFT_FREE < limit)
		return fd;
	close(fd);
	__atomic_store_n(&ran_out, true, __ATOMIC_RELAXED);
	errno = EMFILE;
	return -1;
}

bool descriptors_check(struct error *error)
{
	return !__atomic_load_n(&ran_out, __ATOMIC_RELAXED) ||
	       FAIL(error,
		    "ran out of file descriptors, so probes or the names in backtraces may be missing; raise the limit of %lu (ulimit -n)",
		    limit);
}
