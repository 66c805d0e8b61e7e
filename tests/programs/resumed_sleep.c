/* Stops and continues a sleeping child, which so calls restart_syscall. */
#include <signal.h>

#include "support.h"

static void await_call(pid_t child, long wanted)
{
	char path[64];

	for (long number = -1; number != wanted; usleep(1000)) {
		char state[64] = "";
		FILE *file;

		snprintf(path, sizeof(path), "/proc/%d/stat", child);
		REQUIRE(file = fopen(path, "r"));
		REQUIRE(fscanf(file, "%*d %*s %63s", state) == 1);
		fclose(file);
		snprintf(path, sizeof(path), "/proc/%d/syscall", child);
		REQUIRE(file = fopen(path, "r"));
		if (*state != 'S' || fscanf(file, "%ld", &number) != 1)
			number = -1;
		fclose(file);
	}
}

int main(void)
{
	pid_t child = fork();
	sigset_t blocked;

	if (!child)
		return syscall(SYS_nanosleep, &(struct timespec){ .tv_sec = 600 }, NULL);
	/* Under ptrace, it would interrupt this process's sleeps too. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	await_call(child, SYS_nanosleep);
	kill(child, SIGSTOP);
	waitpid(child, NULL, WUNTRACED);
	kill(child, SIGCONT);
	await_call(child, SYS_restart_syscall);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return 0;
}
