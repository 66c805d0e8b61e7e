/* Finds the threads that -p names, for a back end to claim. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "capture/targets.h"

struct thread_walk {
	/* Returns 0, or an errno: EALREADY if the thread is traced already. */
	int (*claim)(struct thread_walk *walk, pid_t tid);

	/* If set, may add to `states` the call that a thread is blocked in, just after it was
	 * claimed. */
	void (*add_call)(struct thread_walk *walk, const struct task_record *task);

	pid_t own_pid;
	struct buffer *batch; /* gets a RECORD_ATTACH for each thread */
	u64 time;
	u64 signals; /* those that are shown */

	/* What they were doing follows all threads, whose number decides how lines look. */
	struct buffer states;
	pid_t command; /* it is traced only from its execve on */
	u32 claimed;
	int refusal; /* the first */
	int stop_signal;
};

/* Fails if that leaves nothing to trace. The last refusal is then the error, and not among theirs.
 */
bool walk_targets(struct thread_walk *walk, const struct targets *targets, struct error *error);
