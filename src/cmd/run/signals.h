/* What signals to spoor mean in a live run, as -I chooses. */
#pragma once

#include "cmd/options/run_plan.h"

/*
 * Fills in the capture's interrupts, and returns the signals to block. The command has been forked,
 * and keeps the state that spoor was given.
 */
sigset_t choose_signals(const struct run_plan *plan, struct capture_options *capture);

/* Without a core. Returns an exit status, if spoor survives as a container's first process. */
int die_of(int number);
