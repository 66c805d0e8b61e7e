#include "capture/thread_pause.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/proc.h"

bool thread_pause(pid_t tid)
{
	return !ptrace(PTRACE_SEIZE, tid, 0, 0) && !ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

/* The end of spoor's own command is for others to collect. */
static void hand_back_corpse(pid_t tid)
{
	struct proc_status status;

	if (proc_process_of(tid) != tid || !proc_status(tid, &status) || status.parent != getpid())
		waitpid(tid, NULL, __WALL | WNOHANG);
}

void thread_resume(pid_t tid)
{
	siginfo_t stop = { 0 };

	while (waitid(P_PID, tid, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) && errno == EINTR)
		continue;

	/* A signal may have stopped it first. An event has bits above the signal's. */
	long signal = stop.si_status >> 8 ? 0 : stop.si_status;

	if (stop.si_code == CLD_TRAPPED && !ptrace(PTRACE_DETACH, tid, 0, signal))
		return;
	waitid(P_PID, tid, &stop, WEXITED | WNOWAIT | __WALL);
	hand_back_corpse(tid);
}
