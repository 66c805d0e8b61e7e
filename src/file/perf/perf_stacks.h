/* The backtraces of a perf.data, from the files that it names as they are on this machine. */
#pragma once

#include "file/input.h"
#include "file/perf/perf_kernel.h"
#include "file/perf/perf_sample.h"
#include "stack/backtraces.h"

struct perf_stacks {
	const struct perf_header *header;
	const struct input_file *file;
	struct backtraces backtraces;
	struct processes processes;
	struct hash_map objects; /* by a hash of the path */
	struct perf_kernel kernel;
	struct hash_map judged_maps; /* of generated code, by pid */
};

void perf_stacks_init(struct perf_stacks *stacks, const struct perf_header *header,
		      const struct input_file *file);
void perf_stacks_free(struct perf_stacks *stacks);

/* Takes a PERF_RECORD_MMAP or MMAP2. Returns false if it is damaged. */
bool perf_stacks_map(struct perf_stacks *stacks, struct perf_record record);

/* Likewise, a PERF_RECORD_KSYMBOL. */
bool perf_stacks_add_symbol(struct perf_stacks *stacks, struct perf_record record);

/* For a fork or an execve, of which the first counts. `time` is 0 if perf made it up. */
void perf_stacks_note_start(struct perf_stacks *stacks, u32 pid, u64 time);

/* Returns the id of the sample's backtrace, or else of its place; new definitions go to `batch`. */
u32 perf_stacks_add(struct perf_stacks *stacks, const struct perf_event *event,
		    const struct perf_sample *sample, u16 misc, struct buffer *batch);
