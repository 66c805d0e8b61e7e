/* Tells a thread of spoor that is slow from one that is stuck; see abi/pacing.h. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

#include "abi/integers.h"

/* Whether a thread runs, or waits for a CPU, a disk or a lock in the kernel. */
bool thread_is_queued(pid_t tid);

struct progress {
	pid_t tid;
	clockid_t cpu_clock;
	u64 cpu_time;
	u64 ran; /* when that was last seen to grow */
	u64 work_done;
	u64 worked; /* likewise */
};

/* Watches the calling thread. */
void progress_init(struct progress *progress);

/*
 * For another thread, every few milliseconds. A write to a pipe returns only when all of it has
 * been read, but runs a little for each page. So any use of the CPU counts, as long as the
 * `work_done` grows now and then.
 */
bool progress_has_stalled(struct progress *progress, u64 work_done, u64 now);
