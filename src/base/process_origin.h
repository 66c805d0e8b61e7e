/* Whose a process is, and when it began. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/clock.h"

struct process_origin {
	uid_t owner;	 /* of the files that it creates */
	pid_t inner_pid; /* in its own PID namespace */
	int64_t start;	 /* Unix time in nanoseconds, up to a clock tick early */
};

/* From /proc. Returns false if the process is gone. */
bool process_origin_read(pid_t pid, struct process_origin *origin);
