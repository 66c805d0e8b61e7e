#include "file/perf/perf_counts.h"

#include <stdlib.h>

struct thread_counts {
	u32 pid;
	u32 tid;
	struct hash_map values; /* by the address of the counter */
};

static void free_thread(void *thread)
{
	if (thread)
		hash_map_free_with(&((struct thread_counts *)thread)->values, free);
	free(thread);
}

u64 perf_counts_advance(struct perf_counts *counts, struct perf_counter *counter,
			const struct perf_sample *sample, u64 value)
{
	u64 *last = &counter->value;

	if (counter->event->attributes.inherit && !counter->is_of_cpu) {
		struct thread_counts *thread =
			hash_map_ensure(&counts->threads, sample->tid, sizeof(*thread));

		thread->pid = sample->pid;
		thread->tid = sample->tid;
		last = hash_map_ensure(&thread->values, (uintptr_t)counter, sizeof(*last));
	}

	/* A lower one has started again: it was reset, or the records of an id's reuse were lost.
	 */
	u64 counted = value < *last ? value : value - *last;

	*last = value;
	return counted;
}

void perf_counts_forget(struct perf_counts *counts, u32 tid)
{
	free_thread(hash_map_remove(&counts->threads, tid));
}

void perf_counts_note_exec(struct perf_counts *counts, u32 pid)
{
	if (hash_map_find(&counts->threads, pid))
		return;
	HASH_MAP_FOR_EACH (struct thread_counts, thread, &counts->threads) {
		if (thread->pid != pid)
			continue;
		hash_map_remove(&counts->threads, thread->tid);
		hash_map_put(&counts->threads, thread->tid = pid, thread);
		return;
	}
}

void perf_counts_free(struct perf_counts *counts)
{
	hash_map_free_with(&counts->threads, free_thread);
}
