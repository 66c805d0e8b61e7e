#include "cmd/run/notices.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program_name.h"

static bool has_trace;

void notices_init(bool stderr_has_trace)
{
	__atomic_store_n(&has_trace, stderr_has_trace, __ATOMIC_RELAXED);
}

/* Returns a new descriptor, or -1. A pipe may end in the pager that is holding up the output. */
static int open_destination(void)
{
	bool is_taken = __atomic_load_n(&has_trace, __ATOMIC_RELAXED);
	struct stat status;

	if (!isatty(STDERR_FILENO) &&
	    (is_taken || fstat(STDERR_FILENO, &status) || !S_ISREG(status.st_mode))) {
		int terminal = open("/dev/tty", O_WRONLY | O_NOCTTY | O_CLOEXEC);

		if (terminal >= 0 || is_taken)
			return terminal;
	}
	return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
}

bool notices_reach_terminal(void)
{
	int destination = open_destination();
	bool is_terminal = isatty(destination);

	if (destination >= 0)
		close(destination);
	return is_terminal;
}

struct notice {
	int destination;
	char text[1024];
};

static void *write_notice(void *context)
{
	struct notice *notice = context;

	/* On a terminal, the cursor may be after a "^C" or a pager's prompt. */
	dprintf(notice->destination, "%s%s: %s\n", isatty(notice->destination) ? "\r\n" : "",
		program_name(), notice->text);
	close(notice->destination);
	free(notice);
	return NULL;
}

bool give_notice(const char *text)
{
	int destination = open_destination();
	sigset_t all, before;
	pthread_t thread;

	if (destination < 0)
		return false;

	struct notice *notice = allocate(1, sizeof(*notice));

	notice->destination = destination;
	snprintf(notice->text, sizeof(notice->text), "%s", text);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	bool started = !pthread_create(&thread, NULL, write_notice, notice);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started) {
		pthread_detach(thread);
	} else {
		close(destination);
		free(notice);
	}
	return started;
}
