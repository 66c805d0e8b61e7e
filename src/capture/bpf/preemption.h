#pragma once

#include <stdbool.h>

/* Whether a thread can be preempted in a program on a tracepoint; see abi/hook_copies.h. */
bool hooks_are_preemptible(void);
