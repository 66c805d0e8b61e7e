/*
 * The first process of a PID namespace names ids of every role:
 *   1 itself, and its group and session    2 a child that it has renamed    3 a thread
 *   4 a group whose leader is gone         6 such a session                 8 a zombie
 *   9 the first process of a namespace further in
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../decode/support.h"

#define KCMP_FILE 0

static int ready[2];

static void *idle(void *name)
{
	prctl(PR_SET_NAME, name);
	REQUIRE(write(ready[1], "", 1) == 1);
	for (;;)
		pause();
	return NULL;
}

static void await_ready(void)
{
	REQUIRE(read(ready[0], (char[1]){ 0 }, 1) == 1);
}

static void start_child(char *name)
{
	if (!fork()) {
		dup2(open("/dev/zero", O_RDONLY), 90);
		idle(name);
	}
	await_ready();
}

static void leave_orphan(bool in_new_session)
{
	if (!fork()) {
		REQUIRE((in_new_session ? setsid() : setpgrp()) >= 0);
		start_child("orphan");
		_exit(0);
	}
	wait(NULL);
}

static void name_in_every_role(int id)
{
	CALL(SYS_kill, id, 0);
	CALL(SYS_kill, -id, 0);
	CALL(SYS_tgkill, id, id, 0);
	CALL(SYS_getpgid, id);
	CALL(SYS_getsid, id);
	CALL(SYS_getpriority, PRIO_PGRP, id);
	CALL(SYS_waitid, P_PGID, id, NULL, 0);
	CALL(SYS_fcntl, -1, F_SETOWN, -id);
	CALL(SYS_fcntl, -1, F_SETOWN_EX, EDGE_NEW(struct f_owner_ex, F_OWNER_TID, id));
}

static void handle(int number)
{
	(void)number;
}

int main(void)
{
	pthread_t thread;

	REQUIRE(!unshare(CLONE_NEWPID));
	if (fork()) {
		int status;

		return wait(&status) < 0 || status;
	}
	REQUIRE(setsid() == 1 && !pipe(ready));
	start_child("a<b>\t\"\xff");
	REQUIRE(!pthread_create(&thread, NULL, idle, "thread"));
	await_ready();
	leave_orphan(false);
	leave_orphan(true);
	if (!fork())
		_exit(0);
	waitid(P_PID, 8, NULL, WEXITED | WNOWAIT);
	REQUIRE(!unshare(CLONE_NEWPID));
	start_child("nested");

	for (int id = 1; id <= 10; id++)
		name_in_every_role(id);
	signal(SIGUSR1, handle);
	CALL(SYS_tgkill, 1, 1, SIGUSR1);

	long pidfd = CALL(SYS_pidfd_open, 2);

	FAIL_CALLS(EPERM, SYS_kcmp, SYS_pidfd_getfd);
	CALL(SYS_pidfd_getfd, pidfd, 90);
	CALL(SYS_pidfd_getfd, pidfd, 91);
	CALL(SYS_kcmp, 1, 2, KCMP_FILE, 90, 90);
	_exit(0);
}
