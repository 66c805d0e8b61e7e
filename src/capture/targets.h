/* What is traced. */
#pragma once

#include "abi/ring.h"
#include "capture/process/proc.h"

struct targets {
	enum scope scope;
	enum follow follow;
	const char *cgroup;
	pid_t command; /* a child of spoor that has not yet called execve, or 0 */
	pid_t *pids;
	size_t pid_count;
	bool run_on; /* the trace is ending, and they are not */

	/* Those that the back end knows of now. With --all, only the first of each process. */
	struct thread_list (*list_threads)(const struct targets *targets);
};

/* The processes of those threads, without spoor. */
struct thread_list target_processes(const struct targets *targets);

/* Opens the folder of a cgroup, named by its path or as in /proc/PID/cgroup, or returns -1. */
int open_cgroup(const char *path);

struct thread_list cgroup_threads(const char *cgroup);
