/* Lists the threads that are being traced. */
#pragma once

#include "capture/bpf/kernel.h"

struct thread_list {
	pid_t *tids; /* the caller frees them */
	size_t count;
};

struct thread_list cgroup_threads(const char *cgroup);

/* With --all, only the first thread of each process. */
struct thread_list target_threads(const struct kernel *kernel, const char *cgroup);
