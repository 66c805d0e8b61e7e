/*
 * usage: held debug | held load LIBRARY
 * Attaches to each of its new children as a debugger would; or on each line of input loads a
 * library in a child, and prints the milliseconds that the child has spent in the kernel.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int debug_children(void)
{
	int failed = 0;

	for (int i = 0; i < 10; i++) {
		pid_t child = fork();

		if (!child)
			_exit(pause());
		usleep(i * 300);
		failed += ptrace(PTRACE_SEIZE, child, 0, 0) != 0;
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	printf("%d failed\n", failed);
	return 0;
}

int main(int argc, char **argv)
{
	struct rusage usage;

	if (!strcmp(argv[1], "debug"))
		return debug_children();
	setlinebuf(stdout);
	for (puts("ready"); getchar() != EOF;) {
		if (!fork())
			_exit(!dlopen(argv[2], RTLD_NOW));
		wait3(NULL, 0, &usage);
		printf("%ld\n", usage.ru_stime.tv_sec * 1000 + usage.ru_stime.tv_usec / 1000);
	}
}
