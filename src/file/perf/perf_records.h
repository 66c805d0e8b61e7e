/* Turns the kernel's records in a perf.data, in time order, into spoor's. */
#pragma once

#include "file/perf/perf_counts.h"
#include "file/perf/perf_stacks.h"

struct perf_records {
	struct perf_header *header;
	struct perf_stacks stacks;
	struct perf_counts counts;
	size_t defined_count; /* of the header's events */
	u32 defined_notices;
	bool has_chains;
	struct hash_map threads;
	struct perf_thread *latest_thread;
	struct hash_map named_addresses;
	u64 time;
	u64 lost_in_place;
	u64 lost_in_summaries;
};

void perf_records_init(struct perf_records *records, struct perf_header *header,
		       const struct input_file *file);
void perf_records_free(struct perf_records *records);

/* Returns false if the record is damaged. */
bool perf_records_add(struct perf_records *records, const struct timed_record *timed,
		      struct buffer *batch);

/* Adds what no record has been the occasion for. */
void perf_records_end(struct perf_records *records, struct buffer *batch);
