/*
 * With --call-graph=fp,defer, a sample in the kernel has a cookie in place of its user frames. They
 * follow in a record of their own when the thread leaves the kernel. Until then the sample is held,
 * with all later records, so that the order stays. Zeroed but for `header`, it holds none.
 */
#pragma once

#include "file/perf/perf_sample.h"

struct perf_deferred {
	const struct perf_header *header;
	struct held_record *first;
	struct held_record *last;
	struct held_record *given; /* by perf_deferred_next() */
	size_t held_size;
	struct hash_map chains; /* by cookie */
	struct hash_map threads;
	u64 chain_count;
	u64 damaged_count;
	bool has_ended; /* no more records will come */
};

/* Takes the records in time order. Returns false if this one need not wait. */
bool perf_deferred_hold(struct perf_deferred *deferred, const struct timed_record *timed);

/* Returns false unless a held record is ready. It is valid until the next call. */
bool perf_deferred_next(struct perf_deferred *deferred, struct timed_record *timed);

void perf_deferred_free(struct perf_deferred *deferred);
