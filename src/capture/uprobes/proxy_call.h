/*
 * A thread that has a fatal signal cannot take breakpoints out, and the kernel forgets their probes
 * all the same, so the program later dies of SIGTRAP. A system call that may have to take them out
 * is therefore made by a process that shares spoor's memory and descriptors, but not its SIGKILL.
 */
#pragma once

#include <stdbool.h>

struct proxy_call;

/* The arguments are those of syscall(). What they point to stays until the call is finished. */
struct proxy_call *proxy_call_start(long number, long first, long second, long third);

/* It has the caller's priority until then, which may be real-time. */
void proxy_call_lower_priority(const struct proxy_call *call);

bool proxy_call_has_ended(struct proxy_call *call);

/* Waits for it, and frees it. Returns what syscall() would, and sets errno. */
long proxy_call_finish(struct proxy_call *call);
