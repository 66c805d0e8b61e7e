/*
 * Puts records in time order. perf copies each CPU's buffer in turn, so the file is a series of
 * ordered runs; and it marks each round, after which nothing is older than the round before.
 * A zeroed struct perf_order is empty.
 */
#pragma once

#include "base/heap.h"
#include "file/perf/perf_format.h"

struct perf_order {
	struct heap runs; /* by the time of their first entries */
	u64 run_count;
	struct block *blocks;
	size_t block_count;
	struct block *filling; /* NULL until a record is added */
	size_t run_start;
	u64 last_time;
	u64 newest;
	u64 newest_of_last_round;
	u64 settled; /* nothing older is still to come; without rounds, the caller sets it */
};

/* Equal times keep their order. */
void perf_order_add(struct perf_order *order, const struct perf_record *record, u64 time);
void perf_order_end_round(struct perf_order *order);

/* Returns false if no record is settled. It is 8-byte aligned, and valid until the next call. */
bool perf_order_next(struct perf_order *order, struct timed_record *timed);

/* The memory that it holds. */
u64 perf_order_size(const struct perf_order *order);

void perf_order_free(struct perf_order *order);
