/* Whether a process can spare the memory for a buffer of marks. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "abi/integers.h"

struct mark_footprint {
	u64 shared;
	u64 private;
	bool is_mapped;	  /* already, so the process's sizes include it */
	bool is_optional; /* no mark is lost without it */
};

/* False if it would take much of what ulimit -v, -d or -l has left. */
bool process_can_spare(pid_t tid, struct mark_footprint footprint);

/* The lowest among the process's memory cgroup and those above it, or UINT64_MAX. */
u64 memory_cgroup_limit(pid_t tid);
