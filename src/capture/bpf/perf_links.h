/* The descriptors that tie BPF programs to tracepoints, clocks and kernel probes. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/types.h>

#include "abi/integers.h"

struct perf_links {
	int *descriptors;
	size_t count;
	int *events;
	size_t event_count;
};

/* Opens an event and keeps it. These set errno if they fail. */
int perf_links_open(struct perf_links *links, struct perf_event_attr attributes, pid_t tid,
		    int cpu);
bool perf_links_attach(struct perf_links *links, int event, int program, u64 cookie);

/* A program on any event of a tracepoint runs for every task, so this is a disabled one on spoor.
 */
int perf_links_open_tracepoint(struct perf_links *links, u64 id);

/* Takes over a descriptor, or returns false for -1. */
bool perf_links_keep(struct perf_links *links, int descriptor);

void perf_links_close(struct perf_links *links);
