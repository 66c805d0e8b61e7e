/* Finds the threads that -p names, for a back end to claim. */
#pragma once

#include <sys/types.h>

#include "abi/ring.h"
#include "base/buffer.h"
#include "base/error.h"

struct thread_walk {
	/* Returns 0, or an errno: EALREADY if the thread is traced already. */
	int (*claim)(struct thread_walk *walk, pid_t tid);

	/* If set, may append the call that a thread is blocked in, just after it was claimed. */
	void (*add_call)(struct thread_walk *walk, const struct task_record *task);

	pid_t own_pid;
	struct buffer *batch; /* gets a RECORD_ATTACH for each thread */
	u64 time;

	u32 claimed;
	int refusal; /* the first */
};

bool walk_process(struct thread_walk *walk, pid_t pid, enum follow follow, struct error *error);
