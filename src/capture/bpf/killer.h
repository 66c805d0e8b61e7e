/* For --kill-on-exit: the process "trace-killer" kills all targets once spoor is done, or dead. */
#pragma once

#include "capture/bpf/kernel.h"

/* A zeroed one has not been started. */
struct killer {
	pid_t pid;
	int trigger; /* it acts when this is closed */
};

/* Sets errno if it fails. */
bool killer_start(struct killer *killer, const struct kernel *kernel);

/* Waits until it has acted. The hooks should still be attached. */
void killer_finish(struct killer *killer);
