/* The fields of a sample, which its event's attributes choose; see perf_event_open(2). */
#pragma once

#include "file/perf/perf_header.h"

/* The others are passed over. */
#define SAMPLE_FIELDS_READ                                                                 \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |    \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |     \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct perf_sample {
	u64 ip;
	u32 pid;
	u32 tid;
	u64 address;
	u32 cpu;
	u64 period;

	const u64 *counts; /* each a value, and `count_stride` words on, the next */
	u64 count_count;
	u32 count_stride;
	u32 count_id_index; /* of the id after a value, or 0 */

	const u64 *chain;
	u64 chain_count;
	const u64 *deferred_chain; /* for the caller to set */
	u64 deferred_count;
	struct cursor raw;
	u64 registers_abi;
	struct cursor registers;
	struct cursor stack;
};

/* The event that one of the kernel's records belongs to, or NULL. */
struct perf_event *perf_event_of(const struct perf_header *header,
				 const struct perf_record *record);

/* Returns 0 if it has none. */
u64 perf_time_of(const struct perf_event *event, const struct perf_record *record);

/* The body must be aligned. Returns false if it is too short. */
bool perf_sample_parse(const struct perf_event *event, struct cursor body,
		       struct perf_sample *sample);

/* Each is -1 where it was not recorded. */
struct perf_origin {
	u32 pid;
	u32 tid;
	u32 cpu;
};

/* Of a record that is no sample. */
struct perf_origin perf_origin_of(const struct perf_event *event, const struct perf_record *record);
