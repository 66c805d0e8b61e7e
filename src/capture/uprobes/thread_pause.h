/*
 * Stops single threads with ptrace, which their parents and fellow threads cannot see. One thread
 * of spoor must make all the calls, and its end lets them go. A thread must not be about to block
 * in a system call: some of those would fail with EINTR.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct paused_threads {
	pid_t *tids;
	size_t count;
};

/* It stops before it runs user code again. Fails if it has another tracer. */
bool thread_pause(struct paused_threads *paused, pid_t tid);

/* Those that have not come to their stop yet stay in the list, for a later call. */
void threads_resume(struct paused_threads *paused);
