#include "capture/uprobes/uprobe_janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/clock.h"

#define GROUP_PREFIX "spoor_"
#define RETRY_PERIOD_US 10000
#define RETRY_LIMIT 60000

enum {
	SOCKET_FD,
	DEFINITIONS_FD,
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
	size_t next_to_close;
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

static void *close_some(void *context)
{
	struct custody *custody = context;

	for (size_t i; (i = __atomic_fetch_add(&custody->next_to_close, 1, __ATOMIC_RELAXED)) <
		       custody->count;)
		close(custody->fds[i]);
	return NULL;
}

/*
 * Safe only because each event has one probe: of an event with several, the kernel frees all but
 * the last without asking whether it is in use.
 */
static bool delete_group(int definitions, const char *group)
{
	return dprintf(definitions, "-:%s/\n", group) > 0 || errno != EBUSY;
}

static void keep_only(int socket, int definitions)
{
	socket = fcntl(socket, F_DUPFD, KEPT_FD_COUNT);
	definitions = fcntl(definitions, F_DUPFD, KEPT_FD_COUNT);
	dup2(socket, SOCKET_FD);
	dup2(definitions, DEFINITIONS_FD);
	close_range(KEPT_FD_COUNT, ~0U, 0);
}

static void __attribute__((noreturn)) run_janitor(int socket, int definitions, const char *group)
{
	struct custody custody = { 0 };
	pthread_t helper;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "probe-janitor");
	(void)!chdir("/");
	keep_only(socket, definitions);
	receive_all(&custody);

	/* Each close waits under two locks in turn, so two can overlap. */
	bool helped = !pthread_create(&helper, NULL, close_some, &custody);

	close_some(&custody);
	if (helped)
		pthread_join(helper, NULL);
	for (int i = 0; i < RETRY_LIMIT && !delete_group(DEFINITIONS_FD, group); i++)
		usleep(RETRY_PERIOD_US);
	_exit(0);
}

bool janitor_start(struct janitor *janitor, int definitions)
{
	int ends[2];

	snprintf(janitor->group, sizeof(janitor->group), GROUP_PREFIX "%d_%llx", getpid(),
		 clock_now());
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	janitor->pid = fork();
	if (!janitor->pid)
		run_janitor(ends[1], definitions, janitor->group);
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

	bool sent = sendmsg(janitor->socket, &parcel.message, MSG_NOSIGNAL) > 0;

	close(fd);
	return sent;
}

void janitor_dismiss(struct janitor *janitor)
{
	if (janitor->socket >= 0)
		close(janitor->socket);
	janitor->socket = -1;
}

void janitor_await(struct janitor *janitor, int milliseconds)
{
	struct pollfd end = { (int)syscall(SYS_pidfd_open, janitor->pid, 0), POLLIN };

	if (end.fd < 0)
		return;
	if (poll(&end, 1, milliseconds) > 0)
		waitpid(janitor->pid, NULL, 0);
	close(end.fd);
}

void delete_abandoned_events(int tracefs, int definitions)
{
	FILE *listing = fdopen(openat(tracefs, "uprobe_events", O_RDONLY | O_CLOEXEC), "r");
	char *line = NULL, **groups = NULL;
	size_t capacity = 0, count = 0;

	while (listing && getline(&line, &capacity, listing) > 0) {
		if (strncmp(line, "p:" GROUP_PREFIX, strlen("p:" GROUP_PREFIX)) != 0)
			continue;

		char *group = line + strlen("p:"), *rest;
		pid_t owner = (pid_t)strtol(group + strlen(GROUP_PREFIX), &rest, 10);

		*strchrnul(group, '/') = '\0';
		if (owner > 0 && *rest == '_' && kill(owner, 0) && errno == ESRCH &&
		    (!count || strcmp(groups[count - 1], group) != 0))
			APPEND(groups, count, format_string("%s", group));
	}
	for (size_t i = 0; i < count; i++) {
		delete_group(definitions, groups[i]);
		free(groups[i]);
	}
	if (listing)
		fclose(listing);
	free(groups);
	free(line);
}
