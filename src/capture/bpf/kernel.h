/*
 * The BPF back end as sources see it. Their kernel programs are part of the one BPF object, in
 * sections that start with "?", so they are loaded only if a source asks.
 */
#pragma once

#include "capture/backend.h"
#include "capture/bpf/types.h"

struct kernel {
	struct backend backend;
	struct trace_bpf *skeleton;
	struct bpf_object *object;
	struct settings settings;
	struct kernel_types types; /* until the object is loaded */
	struct hooks *hooks;
	u8 *threads; /* enum thread_flags, by thread_index() */
	struct cpu_state *cpus;
	u32 cpu_count;		  /* that are possible */
	struct obstacle obstacle; /* if that is why it could not be opened */

	struct mapping *mappings;
	size_t mapping_count;
};

struct bpf_steps {
	u8 variant; /* the least that has its programs */

	/* Chooses programs, sizes maps and changes settings, before the object is loaded. */
	bool (*configure)(struct source *source, struct kernel *kernel, struct error *error);

	/* May add rings. The targets are marked, and the command waits. It must be quick. */
	bool (*start)(struct source *source, struct kernel *kernel, struct error *error);

	/* Attaches what takes time. The rings are being emptied, and the command still waits. */
	bool (*arm)(struct source *source, struct kernel *kernel, struct error *error);

	/*
	 * On a thread of its own, from `arm` until `leave`: this CPU has gone offline or come
	 * online, and has lost its perf events and the threads that were bound to it.
	 */
	bool (*renew_cpu)(struct source *source, u32 cpu);

	/* On the thread that drains the rings, just before the hooks are detached. */
	void (*leave)(struct source *source);
};

/* Before the object is loaded.  */
void kernel_request(struct kernel *kernel, const char *program);
bool kernel_has_request(const struct kernel *kernel, const char *program);
void kernel_size_map(struct kernel *kernel, const char *map, u32 entries);

/* After that: their descriptors. */
int kernel_program(const struct kernel *kernel, const char *name);
int kernel_map(const struct kernel *kernel, const char *name);

/* Maps an array until the back end is closed. These two set errno if they fail. */
void *kernel_map_array(struct kernel *kernel, const char *name);

/* Adds an array of struct ring to those that are merged. */
bool kernel_map_rings(struct kernel *kernel, const char *name, u32 ring_size);

void kernel_unmap_all(struct kernel *kernel);

/* As bpf_refused(), and it notes the obstacle. */
bool kernel_refused(struct kernel *kernel, struct error *error, const char *action);
