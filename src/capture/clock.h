#pragma once

#include <sys/types.h>

#include "abi/integers.h"

/* The clock of records: the kernel's CLOCK_MONOTONIC, whatever spoor's time namespace says. */
u64 clock_now(void);

/* How far another clock is ahead of it. */
s64 clock_distance(clockid_t other);

/* What to add to it for the time since 1970. */
s64 clock_realtime_offset(void);

/* How far a thread's CLOCK_MONOTONIC is ahead of it; 0 stands for spoor. */
s64 clock_offset_of(pid_t tid);
