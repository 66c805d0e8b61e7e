/*
 * Takes the tracer's records while its ring is full. Events are counted by thread, and what later
 * records depend on, such as forks and mappings, is kept. It is in shared memory, as the tracer may
 * end before the ring has room again.
 */
#pragma once

#include <stdbool.h>

#include "abi/record.h"
#include "base/buffer.h"
#include "base/hash_map.h"

/* Under half of the smallest ring. */
#define OVERFLOW_SIZE (1U << 20)

struct overflow {
	/* These two point into the tracer's own memory. */
	struct hash_map losses;	    /* by tid, the loss record that still counts */
	struct hash_map lost_calls; /* the threads that are in a call whose entry was lost */

	u64 unplaced_events;
	u64 unplaced_results;
	size_t size;
	u8 records[OVERFLOW_SIZE] __attribute__((aligned(8)));
};

static inline bool overflow_is_empty(const struct overflow *overflow)
{
	return !overflow->size;
}

/* For every record. True if it is the result of a lost call, which is neither sent nor counted. */
bool overflow_absorbs(struct overflow *overflow, const struct record *record);

/* Returns whether that lost anything. */
bool overflow_add(struct overflow *overflow, const struct record *record);

/* Appends what it has, as of `time`. */
void overflow_copy(const struct overflow *overflow, u64 time, struct buffer *records);

void overflow_clear(struct overflow *overflow);
