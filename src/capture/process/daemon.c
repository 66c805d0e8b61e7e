#include "capture/process/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/process/own_tasks.h"
#include "capture/process/reaper.h"

struct shared_state {
	pid_t grandchild; /* or -errno */
	bool command_is_held;
};

struct daemon {
	volatile struct shared_state *shared;
	pid_t command;
	int pidfd;
	int hold[2]; /* a pipe */
	long ptrace_options;
	sem_t asked, answered;
};

/* It has no exit signal, so the command finds no SIGCHLD pending. */
static pid_t fork_quietly(void)
{
	return (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
}

static void move_away(enum daemon_mode mode)
{
	sigset_t stops;

	if (mode == DAEMON_OWN_GROUP)
		setpgid(0, 0);
	if (mode == DAEMON_OWN_SESSION)
		setsid();
	/* It still writes to the terminal. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTTIN);
	sigaddset(&stops, SIGTTOU);
	sigprocmask(SIG_BLOCK, &stops, NULL);
}

struct daemon *daemon_fork(enum daemon_mode mode, void (*run)(void *context, pid_t spoor),
			   void *context)
{
	volatile struct shared_state *shared = map_shared(sizeof(*shared));
	struct daemon made = { shared, getpid(), (int)syscall(SYS_pidfd_open, getpid(), 0) };
	pid_t child =
		!shared || made.pidfd < 0 || pipe2(made.hold, O_CLOEXEC) ? -1 : fork_quietly();

	if (child < 0)
		return NULL;
	if (child) {
		waitpid(child, NULL, __WALL);
		if (shared->grandchild > 0)
			run(context, shared->grandchild);
		errno = -shared->grandchild ?: EINTR;
		return NULL;
	}
	if ((child = fork())) {
		shared->grandchild = child < 0 ? -errno : child;
		_exit(0);
	}
	move_away(mode);

	struct daemon *daemon = allocate(1, sizeof(*daemon));

	*daemon = made;
	sem_init(&daemon->asked, false, 0);
	sem_init(&daemon->answered, false, 0);
	return daemon;
}

/* Returns at the command's end, which it leaves unreaped. */
static void keep_running(const struct daemon *daemon)
{
	pid_t command = daemon->command;
	siginfo_t change;

	while (!waitid(P_PID, command, &change, WEXITED | WNOWAIT | __WALL) &&
	       change.si_code == CLD_TRAPPED) {
		int event = change.si_status >> 8, signal = change.si_status & 0xff;

		if (event == PTRACE_EVENT_EXIT)
			daemon_await_output(daemon);
		if (event && signal != SIGTRAP)
			ptrace(PTRACE_LISTEN, command, 0, 0);
		else
			ptrace(PTRACE_CONT, command, 0, event ? 0L : signal);
	}
}

void daemon_serve(struct daemon *daemon, int (*run)(void *context), void *context)
{
	run_main_beside(run, context);
	await_semaphore(&daemon->asked);

	bool is_held = !ptrace(PTRACE_SEIZE, daemon->command, 0, daemon->ptrace_options);

	sem_post(&daemon->answered);
	if (is_held)
		keep_running(daemon);
	for (;;)
		pause();
}

void daemon_hold(struct daemon *daemon, bool dies_with_spoor)
{
	/* There was no thread to be had. */
	if (gettid() == getpid())
		return;
	daemon->ptrace_options = (dies_with_spoor ? PTRACE_O_EXITKILL : 0) |
				 (daemon_holds_at_exit_stop(daemon) ? PTRACE_O_TRACEEXIT : 0);
	sem_post(&daemon->asked);
	await_semaphore(&daemon->answered);
}

int daemon_hold_descriptor(const struct daemon *daemon)
{
	return daemon->hold[0];
}

bool daemon_await_output(const struct daemon *daemon)
{
	daemon->shared->command_is_held = true;
	return read(daemon->hold[0], &(char){ 0 }, 1) >= 0 || errno != EINTR;
}

bool daemon_holds_at_exit_stop(const struct daemon *daemon)
{
	return daemon->command == 1;
}

void daemon_let_go(struct daemon *daemon)
{
	release_fd(&daemon->hold[1]);
	if (daemon_command_has_ended(daemon, false))
		waitid(P_PIDFD, daemon->pidfd, &(siginfo_t){ 0 }, WEXITED | WNOHANG | __WALL);
}

bool daemon_command_has_ended(const struct daemon *daemon, bool block)
{
	return poll(&(struct pollfd){ daemon->pidfd, POLLIN }, 1, block ? -1 : 0) > 0;
}

bool daemon_command_waits(const struct daemon *daemon)
{
	return daemon->shared->command_is_held || daemon_command_has_ended(daemon, false);
}

bool daemon_command_status(const struct daemon *daemon, int *status)
{
	siginfo_t end = { 0 };

	waitid(P_PIDFD, daemon->pidfd, &end, WEXITED | WNOHANG | WNOWAIT | __WALL);
	*status = status_of_end(&end);
	return end.si_pid && end.si_code != CLD_TRAPPED;
}

int status_of_end(const siginfo_t *end)
{
	if (end->si_code == CLD_EXITED)
		return W_EXITCODE(end->si_status, 0);
	return end->si_status | (end->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}
