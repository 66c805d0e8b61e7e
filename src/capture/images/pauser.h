/*
 * A thread that spins in a hook holds up the kernel's grace periods, and with them anybody who is
 * removing a probe. If the watcher needs a lock that such a one has, the held threads must really
 * sleep. So a short-lived process stops them with ptrace, and the kernel lets them go on when it
 * ends. A timer kills it unless it is told again and again to go on, even if it is stopped itself.
 *
 * That is the last resort, as for this moment no debugger can attach to them.
 */
#pragma once

#include <sys/types.h>

#include "abi/image.h"

struct pauser {
	struct image_control *control;
	int holds; /* the map */
};

/* At least every 10 ms, for as long as the threads that wait for the watcher are to be paused. */
void pauser_keep_pausing(struct pauser *pauser, u64 now);

/* Likewise while they are not. */
void pauser_rest(struct pauser *pauser);

/* Whether a thread that began to wait at this time may have been paused, and be running again. */
bool pause_has_lapsed(const struct image_control *control, u64 since);
