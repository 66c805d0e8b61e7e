/* The BPF back end: loads the kernel programs, and maps the memory that they share. */
#pragma once

#include "capture/bpf/hooks.h"
#include "capture/bpf/obstacles.h"
#include "capture/capture.h"
#include "capture/merger.h"

struct bpf_map;

struct kernel {
	struct trace_bpf *skeleton;
	struct bpf_object *object;
	struct settings settings;
	struct hooks *hooks;
	struct ring_view *rings;
	size_t ring_count;
	u8 *threads; /* enum thread_flags, by thread_index() */
	struct counters *counters;
	struct cpu_state *cpus;
	u32 cpu_count;		  /* that are possible */
	struct obstacle obstacle; /* if that is why it could not be opened */
	int doorbell;		  /* readable once it has been rung */

	struct mapping *mappings;
	size_t mapping_count;
	struct ring_buffer *doorbell_reader;
};

bool kernel_open(struct kernel *kernel, const struct capture_options *options, struct error *error);
void kernel_close(struct kernel *kernel);

/* As bpf_refused(), and it notes the obstacle. */
bool kernel_refused(struct kernel *kernel, struct error *error, const char *action);

/* Maps an array until the kernel is closed. These two set errno if they fail. */
void *kernel_map_array(struct kernel *kernel, const struct bpf_map *map);

/* Adds an array of struct ring to those that are merged. */
bool kernel_map_rings(struct kernel *kernel, const struct bpf_map *map, u32 ring_size);

void kernel_silence_doorbell(struct kernel *kernel);

/* Appends records of the losses that no thread will report; only dead threads' unless `all`. */
void kernel_take_losses(struct kernel *kernel, bool all, u64 time, struct buffer *batch);

/* These return false if events may be missing beyond those that the stream counts. */
bool kernel_check_completions(const struct kernel *kernel, struct error *error);
bool kernel_check_hooks(const struct kernel *kernel, struct error *error);

void kernel_add_totals(const struct kernel *kernel, struct call_totals *totals);

/* Opens the folder of a cgroup, named by its path or as in /proc/PID/cgroup, or returns -1. */
int open_cgroup(const char *path);
