/* Makes children that are not where a tracer expects them. The argument chooses the kind. */
#include <signal.h>

#include "support.h"

static pid_t clone_with(long flags)
{
	pid_t pid = (pid_t)syscall(SYS_clone, flags, 0, 0, 0, 0);

	REQUIRE(pid >= 0);
	return pid;
}

/* As LeakSanitizer makes one. */
static void make_untraced(void)
{
	if (clone_with(CLONE_UNTRACED | SIGCHLD))
		REQUIRE(wait(NULL) > 0);
	else
		printf("open: %s\n", strerror(open("/dev/null", O_RDONLY) < 0 ? errno : 0));
}

static void await_reaping(pid_t pid)
{
	while (!kill(pid, 0))
		usleep(1000);
}

static void make_sibling(void)
{
	pid_t pid = clone_with(CLONE_PARENT | SIGCHLD);

	if (!pid)
		_exit(9);
	await_reaping(pid);
}

/* One ends before it becomes an orphan, and one after. */
static void make_orphans(void)
{
	pid_t *pids = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (!clone_with(SIGCHLD)) {
		pid_t parent = getpid(), early = clone_with(SIGCHLD);
		siginfo_t ignored;

		if (!early)
			_exit(9);
		REQUIRE(!waitid(P_PID, early, &ignored, WEXITED | WNOWAIT));

		pid_t late = clone_with(SIGCHLD);

		if (late) {
			pids[0] = early;
			pids[1] = late;
		} else {
			await_reaping(parent);
		}
		_exit(9);
	}
	REQUIRE(wait(NULL) > 0);
	await_reaping(pids[0]);
	await_reaping(pids[1]);
}

/* The first process of a PID namespace cannot end until the others have been reaped. */
static void make_inner_orphan(void)
{
	int ends[2];
	char byte;

	REQUIRE(!pipe(ends) && !unshare(CLONE_NEWPID));
	if (!clone_with(SIGCHLD)) {
		close(ends[1]);
		REQUIRE(!read(ends[0], &byte, 1));
		_exit(9);
	}
	if (!clone_with(SIGCHLD))
		_exit(9);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	if (!strcmp(argv[1], "untraced"))
		make_untraced();
	else if (!strcmp(argv[1], "sibling"))
		make_sibling();
	else if (!strcmp(argv[1], "orphans"))
		make_orphans();
	else
		make_inner_orphan();
	return 0;
}
