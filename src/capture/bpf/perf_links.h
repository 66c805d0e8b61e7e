/* The descriptors that tie BPF programs to tracepoints, clocks and kernel probes. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/types.h>

#include "abi/integers.h"

struct bpf_object;

struct perf_links {
	int *descriptors;
	size_t count;
	int *events;
	size_t event_count;
};

/* Has the program loaded with its object. */
void request_program(struct bpf_object *object, const char *name);
int program_descriptor(const struct bpf_object *object, const char *name);

/* Opens an event and keeps it. These set errno if they fail. */
int perf_links_open(struct perf_links *links, struct perf_event_attr attributes, pid_t tid,
		    int cpu);
bool perf_links_attach(struct perf_links *links, int event, int program, u64 cookie);

/* Takes over a descriptor, or returns false for -1. */
bool perf_links_keep(struct perf_links *links, int descriptor);

void perf_links_close(struct perf_links *links);
