/* Finds in /proc what a thread's own PID namespace calls it. The fork hook needs no help. */
#pragma once

#include "capture/source.h"

/* All 0 for a thread that is gone, or in spoor's own namespace. */
struct inner_ids read_inner_ids(pid_t tid);

/* Defines the inner ids of the threads that turn up in a cgroup or on the whole machine. */
struct source *inner_id_source_new(void);
