/* Attaches the backstop of a hook on calls; see abi/hook_copies.h. */
#pragma once

#include "capture/bpf/perf_links.h"

struct backstop {
	int program;	/* or 0 */
	u64 tracepoint; /* its id in tracefs */
	struct perf_links links;
};

/* Returns the id of raw_syscalls:NAME, or 0 if this user cannot read it. */
u64 backstop_tracepoint(const char *name);

bool backstop_attach(struct backstop *backstop);

/* The kernel takes a tenth of a second to let go of each, so a janitor waits for that. */
void backstops_release(struct backstop *backstops, size_t count);
