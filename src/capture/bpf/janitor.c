#include "capture/bpf/janitor.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/memory.h"
#include "capture/bpf/closing.h"
#include "capture/bpf/features.h"

/* Each close waits under two locks in turn, so two can overlap. More would starve other tracers. */
#define CLOSER_COUNT 2

struct custody {
	int *fds;
	const void **owners;
	size_t count;
};

static void drop_those_of(struct custody *custody, const void *owner)
{
	size_t kept = 0;

	for (size_t i = 0; i < custody->count; i++) {
		int fd = custody->fds[i];

		if (custody->owners[i] == owner)
			continue;
		custody->fds[i] = custody->fds[kept];
		custody->fds[kept] = fd;
		custody->owners[kept++] = custody->owners[i];
	}
	close_side_by_side(custody->fds + kept, custody->count - kept, CLOSER_COUNT);
	custody->count = kept;
}

/* A message is an owner: with a descriptor to keep, or without one to drop all of its own. */
static void receive_all(int socket, struct custody *custody)
{
	const void *owner;

	for (int fd; receive_with_descriptor(socket, &owner, sizeof(owner), &fd) > 0;) {
		size_t count = custody->count;

		if (fd >= 0) {
			APPEND(custody->owners, count, owner);
			APPEND(custody->fds, custody->count, fd);
		} else if (owner) {
			drop_those_of(custody, owner);
		}
	}
}

static void __attribute__((noreturn)) run_janitor(int socket, const struct chore *chore)
{
	struct custody custody = { 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "trace-janitor");
	(void)!chdir("/");
	close_other_descriptors((int[]){ socket, chore ? chore->fd : -1 }, 2);
	receive_all(socket, &custody);
	close_side_by_side(custody.fds, custody.count, CLOSER_COUNT);
	if (chore)
		chore->run(chore->fd, chore->text);
	_exit(0);
}

bool janitor_start(struct janitor *janitor, const struct chore *chore)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	janitor->pid = fork();
	if (!janitor->pid)
		run_janitor(ends[1], chore);
	close(ends[1]);
	janitor->socket = ends[0];
	return janitor->pid > 0;
}

bool janitor_hand_over(struct janitor *janitor, int fd, const void *owner)
{
	return send_with_descriptor(janitor->socket, &owner, sizeof(owner), fd);
}

void janitor_drop(struct janitor *janitor, const void *owner)
{
	janitor_hand_over(janitor, -1, owner);
}

void janitor_dismiss(struct janitor *janitor)
{
	if (janitor->pid > 0 && janitor->socket >= 0)
		close(janitor->socket);
	janitor->socket = -1;
}

void janitor_await(struct janitor *janitor, int milliseconds)
{
	if (in_initial_pid_namespace())
		return;

	struct pollfd end = { (int)syscall(SYS_pidfd_open, janitor->pid, 0), POLLIN };

	if (end.fd < 0)
		return;
	if (poll(&end, 1, milliseconds) > 0)
		waitpid(janitor->pid, NULL, 0);
	close(end.fd);
}
