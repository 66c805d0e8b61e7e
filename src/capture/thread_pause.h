/*
 * Stops one thread with ptrace, which its parent and its other threads cannot see, and which ends
 * by itself if spoor dies. The thread must not be about to block in a system call: some of those
 * would fail with EINTR. One thread of spoor must make both calls.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* It stops before it runs user code again. Fails if it has a tracer already. */
bool thread_pause(pid_t tid);

void thread_resume(pid_t tid);
