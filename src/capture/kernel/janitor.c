#include "capture/kernel/janitor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/kernel/closing.h"
#include "capture/kernel/features.h"

/* Each close waits under two locks in turn, so two can overlap. More would starve other tracers. */
#define CLOSER_COUNT 2

enum {
	SOCKET_FD,
	CHORE_FD,
	KEPT_FD_COUNT
};

struct parcel {
	struct msghdr message;
	struct iovec data;
	char byte;
	char control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8)));
};

struct custody {
	int *fds;
	size_t count;
};

static void prepare_parcel(struct parcel *parcel)
{
	*parcel = (struct parcel){ .data = { &parcel->byte, 1 } };
	parcel->message = (struct msghdr){ .msg_iov = &parcel->data,
					   .msg_iovlen = 1,
					   .msg_control = parcel->control,
					   .msg_controllen = sizeof(parcel->control) };
}

static void receive_all(struct custody *custody)
{
	struct parcel parcel;

	for (prepare_parcel(&parcel); recvmsg(SOCKET_FD, &parcel.message, 0) > 0;
	     prepare_parcel(&parcel)) {
		struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
		int fd;

		if (!header)
			continue;
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
		APPEND(custody->fds, custody->count, fd);
	}
}

static void keep_only(int socket, int other)
{
	socket = fcntl(socket, F_DUPFD, KEPT_FD_COUNT);
	other = fcntl(other, F_DUPFD, KEPT_FD_COUNT);
	dup2(socket, SOCKET_FD);
	if (dup2(other, CHORE_FD) < 0)
		close(CHORE_FD);
	closefrom(KEPT_FD_COUNT);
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
	keep_only(socket, chore ? chore->fd : -1);
	receive_all(&custody);
	close_side_by_side(custody.fds, custody.count, CLOSER_COUNT);
	if (chore)
		chore->run(CHORE_FD, chore->text);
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

bool janitor_hand_over(struct janitor *janitor, int fd)
{
	struct parcel parcel;

	prepare_parcel(&parcel);

	struct cmsghdr *header = (struct cmsghdr *)parcel.control;

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(janitor->socket, &parcel.message, MSG_NOSIGNAL) > 0;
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
