#include "capture/uprobes/thread_pause.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/process/proc.h"

bool thread_pause(struct paused_threads *paused, pid_t tid)
{
	for (size_t i = 0; i < paused->count; i++) {
		if (paused->tids[i] == tid)
			return true;
	}
	if (ptrace(PTRACE_SEIZE, tid, 0, 0))
		return false;
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	APPEND(paused->tids, paused->count, tid);
	return true;
}

/* The end of spoor's own command is for others to collect. */
static void hand_back_corpse(pid_t tid)
{
	struct proc_status status;

	if (proc_process_of(tid) != tid || !proc_status(tid, &status) || status.parent != getpid())
		waitpid(tid, NULL, __WALL | WNOHANG);
}

static bool resume(pid_t tid)
{
	siginfo_t stop = { 0 };

	if (waitid(P_PID, tid, &stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
		return true;
	if (!stop.si_pid)
		return false;
	if (stop.si_code != CLD_TRAPPED) {
		hand_back_corpse(tid);
		return true;
	}

	/* A signal may have stopped it first. An event has bits above the signal's. */
	long signal = stop.si_status >> 8 ? 0 : stop.si_status;

	return !ptrace(PTRACE_DETACH, tid, 0, signal);
}

void threads_resume(struct paused_threads *paused)
{
	for (size_t i = paused->count; i--;) {
		if (resume(paused->tids[i]))
			paused->tids[i] = paused->tids[--paused->count];
	}
}
