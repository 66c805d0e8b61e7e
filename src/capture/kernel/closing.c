#include "capture/kernel/closing.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/memory.h"

struct closing {
	const int *fds;
	size_t count;
	size_t next;
};

static void *close_some(void *context)
{
	struct closing *closing = context;

	for (size_t i;
	     (i = __atomic_fetch_add(&closing->next, 1, __ATOMIC_RELAXED)) < closing->count;)
		close(closing->fds[i]);
	return NULL;
}

void close_side_by_side(const int *fds, size_t count, size_t thread_count)
{
	struct closing closing = { fds, count };
	size_t wanted = MIN(MIN(count, thread_count), CLOSER_LIMIT), helper_count = 0;
	pthread_t helpers[CLOSER_LIMIT];

	while (helper_count + 1 < wanted &&
	       !pthread_create(&helpers[helper_count], NULL, close_some, &closing))
		helper_count++;
	close_some(&closing);
	while (helper_count)
		pthread_join(helpers[--helper_count], NULL);
}

/* Its descriptors are the last once spoor has closed the pipe. */
static void __attribute__((noreturn)) run_closer(const int *fds, size_t count, int pipe)
{
	int *kept = allocate(count + 1, sizeof(*kept));
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	memcpy(kept, fds, count * sizeof(*fds));
	kept[count] = pipe;
	close_other_descriptors(kept, count + 1);
	(void)!read(pipe, &(char){ 0 }, 1);
	close_side_by_side(fds, count, CLOSER_LIMIT);
	_exit(0);
}

void close_beyond_kill(const int *fds, size_t count)
{
	int ends[2];

	if (!count || pipe2(ends, O_CLOEXEC))
		return close_side_by_side(fds, count, CLOSER_LIMIT);

	pid_t closer = fork();

	if (!closer)
		run_closer(fds, count, ends[0]);
	if (closer > 0)
		setpgid(closer, closer);
	close_side_by_side(fds, count, closer > 0 ? 1 : CLOSER_LIMIT);
	close(ends[0]);
	close(ends[1]);
	if (closer > 0)
		waitpid(closer, NULL, 0);
}
