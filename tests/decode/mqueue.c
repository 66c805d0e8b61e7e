/* POSIX message queues. */
/* also: -e read=all -e write=all */
#include <fcntl.h>
#include <mqueue.h>
#include <signal.h>

#include "support.h"

/* The queue loses its name at once, so it ends with the process. */
static void real_queue(void)
{
	struct mq_attr *limits = EDGE_NEW(struct mq_attr, .mq_maxmsg = 2, .mq_msgsize = 64);
	struct timespec *past = EDGE_NEW(struct timespec, 1, 2);
	char name[32];

	snprintf(name, sizeof(name), "spoor-test-%d", getpid());

	long queue = CALL(SYS_mq_open, name, O_RDWR | O_CREAT | O_EXCL, 0600, limits);

	CALL(SYS_mq_unlink, name);
	CALL(SYS_mq_timedsend, queue, edge_string("a message"), 10, DIRTY(7), past);
	CALL(SYS_mq_getsetattr, queue, EDGE_NEW(struct mq_attr, .mq_flags = O_NONBLOCK), limits);
	for (int i = 0; i < 2; i++)
		CALL(SYS_mq_timedreceive, queue, edge_alloc(64), 64, edge_alloc(4), past);
	CALL(SYS_mq_notify, queue, EDGE_NEW(struct sigevent, .sigev_notify = SIGEV_NONE));
}

int main(void)
{
	void *ones = memset(edge_alloc(64), 0xff, 64);

	real_queue();

	FAIL_CALLS(EINVAL, SYS_mq_open, SYS_mq_unlink);
	CALL(SYS_mq_open, edge_string("queue"), DIRTY(O_CREAT), -1, ones);
	CALL(SYS_mq_open, UNREADABLE, O_WRONLY, -1, ones);
	CALL(SYS_mq_unlink, 0);
	CALL(SYS_mq_getsetattr, DIRTY(-1), ones, ones);
	CALL(SYS_mq_getsetattr, -1, ones + 1, 0);
	CALL(SYS_mq_timedsend, -1, ones, 65, -1, UNREADABLE);
	CALL(SYS_mq_timedreceive, -1, ones, -1, ones, ones);
	CALL(SYS_mq_notify, -1, UNREADABLE);
	return 0;
}
