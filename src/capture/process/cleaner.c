#include "capture/process/cleaner.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/features.h"
#include "capture/process/own_tasks.h"

/* Each close waits under two locks in turn, so two can overlap. More would starve other tracers. */
#define CLOSER_COUNT 2

struct held_descriptors {
	int *fds;
	const void **owners;
	size_t count;
};

static void drop_those_of(struct held_descriptors *held, const void *owner)
{
	size_t kept = 0;

	for (size_t i = 0; i < held->count; i++) {
		int fd = held->fds[i];

		if (held->owners[i] == owner)
			continue;
		held->fds[i] = held->fds[kept];
		held->fds[kept] = fd;
		held->owners[kept++] = held->owners[i];
	}
	close_in_parallel(held->fds + kept, held->count - kept, CLOSER_COUNT);
	held->count = kept;
}

/* A message is an owner: with a descriptor to keep, or without one to drop all of its own. */
static void receive_all(int socket, struct held_descriptors *held)
{
	const void *owner;

	for (int fd; receive_with_descriptor(socket, &owner, sizeof(owner), &fd) > 0;) {
		size_t count = held->count;

		if (fd >= 0) {
			APPEND(held->owners, count, owner);
			APPEND(held->fds, held->count, fd);
		} else if (owner) {
			drop_those_of(held, owner);
		}
	}
}

static void __attribute__((noreturn)) run_cleaner(int socket, const struct last_job *job)
{
	struct held_descriptors held = { 0 };

	become_daemon("trace-janitor", (int[]){ socket, job ? job->fd : -1 }, 2);
	receive_all(socket, &held);
	close_in_parallel(held.fds, held.count, CLOSER_COUNT);
	if (job)
		job->run(job->fd, job->text);
	_exit(0);
}

bool cleaner_start(struct cleaner *cleaner, const struct last_job *job)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	cleaner->pid = fork();
	if (!cleaner->pid)
		run_cleaner(ends[1], job);
	close(ends[1]);
	cleaner->socket = ends[0];
	return cleaner->pid > 0;
}

bool cleaner_hand_over(struct cleaner *cleaner, int fd, const void *owner)
{
	return send_with_descriptor(cleaner->socket, &owner, sizeof(owner), fd);
}

void cleaner_drop(struct cleaner *cleaner, const void *owner)
{
	cleaner_hand_over(cleaner, -1, owner);
}

void cleaner_release(struct cleaner *cleaner)
{
	if (cleaner->pid > 0 && cleaner->socket >= 0)
		close(cleaner->socket);
	cleaner->socket = -1;
}

void cleaner_await(struct cleaner *cleaner, int milliseconds)
{
	SCOPED_FD int end =
		in_initial_pid_namespace() ? -1 : (int)syscall(SYS_pidfd_open, cleaner->pid, 0);

	if (end >= 0 && poll(&(struct pollfd){ end, POLLIN }, 1, milliseconds) > 0)
		waitpid(cleaner->pid, NULL, 0);
}
