/*
 * Reaps the children that nothing in spoor asked for: those that the command makes with
 * CLONE_PARENT, orphans if spoor is a container's first process or a subreaper, and those that the
 * process had before it became spoor.
 *
 * Waiting for any child would also take the status of the tracer, of a pager, or of a script's
 * subprocess. But Linux gives each child to one thread, and __WNOTHREAD waits for that thread's
 * alone. So such children go to threads that do nothing else: one that forks the command,
 * and the first thread, to which the kernel gives the orphans.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Calls `run`. If the first thread has reaping to do, another thread calls it, and then exit(). */
int reaper_run_main(int (*run)(void *context), void *context);

/* Has another thread call `run` and then exit(). The caller is left with all signals blocked. */
void run_main_beside(int (*run)(void *context), void *context);

struct child;

/* The child calls `run`, which must not return, with the caller's signal state. Sets errno. */
struct child *child_fork(void (*run)(void *context), void *context);

pid_t child_pid(const struct child *child);

/* Returns false if it has not ended and `block` is false. */
bool child_wait(struct child *child, bool block, int *status);

void child_free(struct child *child);
