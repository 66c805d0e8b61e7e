#include "capture/progress.h"

#include <pthread.h>
#include <unistd.h>

#include "abi/pacing.h"
#include "base/process_origin.h"
#include "base/time_units.h"
#include "capture/process/proc.h"

/* A pause ends as soon as a stall is declared, so this may be nearly all of the 100 ms. */
#define LONGEST_SLEEP (90 * NS_PER_MS)

/* A script may run for ever in one handler. */
#define LONGEST_STEP (30 * NS_PER_SECOND)

bool thread_is_queued(pid_t tid)
{
	struct proc_status status;

	return proc_status(tid, &status) && (status.runnable || status.uninterruptible);
}

void progress_init(struct progress *progress)
{
	*progress = (struct progress){ gettid() };
	pthread_getcpuclockid(pthread_self(), &progress->cpu_clock);
}

bool progress_has_stalled(struct progress *progress, u64 work_done, u64 now)
{
	/* First, so that a thread which runs and sleeps again meanwhile is seen to have run. */
	bool is_asleep = now - progress->ran > LONGEST_SLEEP && !thread_is_queued(progress->tid);
	u64 cpu_time = read_nanoseconds(progress->cpu_clock);

	if (work_done != progress->work_done || !progress->worked) {
		progress->work_done = work_done;
		progress->worked = now;
	}
	if (cpu_time != progress->cpu_time) {
		progress->cpu_time = cpu_time;
		progress->ran = now;
		is_asleep = false;
	}
	return is_asleep || now - progress->ran > LONGEST_QUEUEING ||
	       now - progress->worked > LONGEST_STEP;
}
