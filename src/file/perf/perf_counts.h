/*
 * What the counters of a group (:S) had reached when they were last read. An inherited counter has
 * one id, but counts for each thread apart. A zeroed struct perf_counts has seen none.
 */
#pragma once

#include "file/perf/perf_sample.h"

struct perf_counts {
	struct hash_map threads;
};

/* Takes a reading, and returns what has been counted since the last. */
u64 perf_counts_advance(struct perf_counts *counts, struct perf_counter *counter,
			const struct perf_sample *sample, u64 value);

/* A thread with this id starts from 0. */
void perf_counts_forget(struct perf_counts *counts, u32 tid);

/* An execve has given the process's id to the one thread that is left of it. */
void perf_counts_note_exec(struct perf_counts *counts, u32 pid);

void perf_counts_free(struct perf_counts *counts);
