/*
 * A child exits while its parent is in epoll_wait. SIGCHLD is ignored by default, so the wait must
 * time out. Under ptrace it fails with EINTR instead.
 */
#include <sys/epoll.h>

#include "support.h"

int main(void)
{
	int poller = epoll_create1(0);
	struct epoll_event event;

	if (fork() == 0) {
		wait_until_blocked(getppid());
		_exit(0);
	}
	printf("epoll_wait=%d first_fd=%d\n", epoll_wait(poller, &event, 1, 1000), poller);
	wait(NULL);
	return 0;
}
