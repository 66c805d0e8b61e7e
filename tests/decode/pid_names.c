/* Which ids -Y names. */
/* also: -Y */
#include <linux/sched.h>
#include <signal.h>
#include <time.h>

#include "support.h"

int main(void)
{
	int self = getpid();
	struct clone_args args = { .set_tid = (uintptr_t)&self, .set_tid_size = 1 };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = self };

	FAIL_CALLS(EINVAL, SYS_clone3, SYS_timer_create, SYS_kill, SYS_setpgid);
	CALL(SYS_clone3, &args, sizeof(args));
	CALL(SYS_timer_create, CLOCK_MONOTONIC, &event, NULL);
	CALL(SYS_kill, self, 0);
	CALL(SYS_kill, -self, 0);
	CALL(SYS_setpgid, self, self);
	return 0;
}
