/* Making processes, running programs and waiting for them. */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support.h"

static void wait_for_children(void)
{
	int *status = edge_alloc(sizeof(int));
	struct rusage *usage = edge_alloc(sizeof(*usage));
	siginfo_t *info = edge_alloc(sizeof(*info));
	int gate[2];

	REQUIRE(pipe(gate) == 0);

	pid_t child = (pid_t)CALL(SYS_fork);

	if (!child) {
		kill(getpid(), SIGSTOP);
		CALL(SYS_read, gate[0], status, 1);
		kill(getpid(), SIGTERM);
	}
	CALL(SYS_wait4, child, status, WUNTRACED, usage);
	CALL(SYS_wait4, DIRTY(child), status, WNOHANG, usage);
	CALL(SYS_waitid, P_PID, child, info, WEXITED | WNOHANG, usage);
	kill(child, SIGCONT);
	CALL(SYS_wait4, child, status, WCONTINUED, NULL);
	CALL(SYS_write, gate[1], "", 1);
	CALL(SYS_waitid, P_ALL, 0, info, WEXITED | WNOWAIT, NULL);
	CALL(SYS_wait4, -1, status, 0, UNREADABLE);

	/* A child can have only one tracer. */
	child = (pid_t)CALL(SYS_clone, CLONE_UNTRACED | SIGCHLD);
	if (!child) {
		REQUIRE(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0);
		kill(getpid(), SIGSTOP);
		_exit(42);
	}
	CALL(SYS_wait4, child, status, 0);
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXIT);
	ptrace(PTRACE_SYSCALL, child, 0, 0);
	while (CALL(SYS_wait4, child, status, 0) == child && WIFSTOPPED(*status))
		ptrace(PTRACE_CONT, child, 0, 0);

	CALL(SYS_wait4, -1, status, -1, usage);
	for (int type = 0; type < 5; type++)
		CALL(SYS_waitid, type, 1, info, 0, usage);
}

static void clone_really(void)
{
	int *slots = edge_alloc(2 * sizeof(int));
	struct clone_args args = { .flags = CLONE_PIDFD | CLONE_PARENT_SETTID,
				   .pidfd = (uintptr_t)slots,
				   .parent_tid = (uintptr_t)(slots + 1),
				   .exit_signal = SIGCHLD };

	if (!CALL(SYS_clone, CLONE_PIDFD | SIGCHLD, 0, slots))
		CALL(SYS_exit, 3);
	CALL(SYS_waitid, P_PIDFD, slots[0], edge_alloc(sizeof(siginfo_t)), WEXITED);
	if (!CALL(SYS_clone3, EDGE_COPY(args), sizeof(args)))
		_exit(0);
	wait(NULL);
}

static void clone_oddly(void)
{
	static const size_t sizes[] = { 0, 63, 64, 72, 80, 84, 88, 96, 104, 4096, -1 };
	uint64_t *ones = memset(edge_alloc(96), 0xff, 96), *zeros = edge_alloc(96);
	struct clone_args *args = edge_alloc(sizeof(*args));
	int tids[] = { 1, 2, 3 };

	for (int bit = 0; bit < 64; bit++) {
		CALL(SYS_clone, 1UL << bit, 0, zeros, ones, 5);
		CALL(SYS_unshare, 1UL << bit);
		CALL(SYS_setns, 0, 1UL << bit);
		args->flags = 1UL << bit;
		CALL(SYS_clone3, args, sizeof(*args));
	}
	CALL(SYS_clone, -1, ones, UNREADABLE, ones, ones);
	CALL(SYS_clone, CLONE_DETACHED | SIGCHLD);
	CALL(SYS_clone, 0);
	CALL(SYS_unshare, -1);
	CALL(SYS_setns, -1, -1);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CALL(SYS_clone3, ones, sizes[i]);
		CALL(SYS_clone3, zeros, sizes[i]);
	}
	CALL(SYS_clone3, NULL, 88);
	CALL(SYS_clone3, ones + 4, 88);
	args->flags = 0;
	args->set_tid = (uintptr_t)EDGE_COPY(tids);
	for (args->set_tid_size = 0; args->set_tid_size < 35; args->set_tid_size++) {
		args->exit_signal = args->set_tid_size * 2 + (args->set_tid_size / 34 << 32);
		CALL(SYS_clone3, args, sizeof(*args));
	}
	CALL(SYS_vfork);
}

static void fail_to_execute(void)
{
	const char *words[] = { "a", "b c", UNREADABLE, NULL }, *many[40];

	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = "a word that is too long to be shown whole";
	CALL(SYS_execve, "/nonexistent", EDGE_COPY(words), EDGE_COPY(words));
	CALL(SYS_execve, "/nonexistent", EDGE_COPY(many), EDGE_COPY(many));
	CALL(SYS_execve, "/nonexistent", edge_copy(words, 16), edge_copy(words, 8));
	CALL(SYS_execve, NULL, words + 3, words + 3);
	CALL(SYS_execve, UNREADABLE, UNREADABLE, UNREADABLE);
	CALL(SYS_execveat, AT_FDCWD, "/nonexistent", words, NULL, AT_SYMLINK_NOFOLLOW);
	CALL(SYS_execveat, DIRTY(0), "/nonexistent", NULL, words, -1);
	CALL(SYS_execveat, -1, "", NULL, NULL, 1);
}

int main(void)
{
	wait_for_children();
	clone_really();
	fail_to_execute();
	FAKE_CALLS(SYS_clone, SYS_clone3, SYS_vfork, SYS_unshare, SYS_setns);
	clone_oddly();
	FAIL_CALLS(EINVAL, SYS_clone, SYS_clone3, SYS_vfork, SYS_unshare, SYS_setns);
	clone_oddly();
	return 0;
}
