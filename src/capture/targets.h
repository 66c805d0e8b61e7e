/* What is traced. */
#pragma once

#include "abi/ring.h"
#include "base/error.h"
#include "capture/process/proc.h"

/* When the stream introduces the command. */
enum command_entrance {
	ENTRANCE_AT_EXEC,
	ENTRANCE_AT_START,
	ENTRANCE_ANNOUNCED, /* at the start, and like a process that was attached to */
};

struct targets {
	enum scope scope;
	enum follow follow;
	bool skips_descendants; /* those that a target has already */
	const char *cgroup;
	pid_t command; /* it has not yet called execve; or 0 */
	enum command_entrance entrance;
	pid_t *pids;
	struct error *refusals; /* for each, in shared memory; empty if it is traced */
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
