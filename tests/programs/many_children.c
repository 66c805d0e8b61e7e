/* many_children COUNT: makes COUNT children each way. A child's very first call is labelled. */
#include <signal.h>

#include "support.h"

static int first_call(void *label)
{
	labelled_call(label);
	return 0;
}

int main(int argc, char **argv)
{
	static char stack[16 * PAGE] __attribute__((aligned(16)));
	sigset_t all;

	REQUIRE(argc == 2);
	/* Under ptrace, an earlier child's SIGCHLD would restart some of the forks. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < atoi(argv[1]); i++) {
		if (syscall(SYS_fork) == 0)
			_exit(first_call("forked"));
		REQUIRE(clone(first_call, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
			      "vforked") > 0);
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
