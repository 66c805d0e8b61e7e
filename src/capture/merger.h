/* Merges the per-CPU rings into one stream that is ordered by time. */
#pragma once

#include <stddef.h>

#include "abi/ring.h"
#include "base/buffer.h"

/*
 * How far the stream stays behind the clock, in nanoseconds. A CPU may read the clock a few cache
 * misses before its "busy" mark can be seen, and the kernel's fast clock differs a little among
 * CPUs.
 */
#define MERGER_MARGIN 100000

struct merger;

/* Records in time order that are made as they are taken. */
struct feed {
	u64 time; /* of the next one */

	/*
	 * Appends at least one, and goes on up to `until`, or until `batch` holds `size` bytes.
	 * Returns false once it has none left up to the watermark.
	 */
	bool (*take)(struct feed *feed, u64 until, struct buffer *batch, size_t size);
};

struct ring_view {
	struct ring *ring;
	u32 size;
};

struct merger *merger_new(const struct ring_view *rings, size_t ring_count);
void merger_free(struct merger *merger);

/*
 * Lets the stream advance to just before `now`, a time that was read before this call. If a record
 * from before then is still being written, it advances as far as is safe and returns false.
 */
bool merger_advance(struct merger *merger, u64 now);

/*
 * Appends the oldest records that no ring can still precede, until `batch` holds `size` bytes.
 * Stops before an ENTRY_COLD record and returns it; merger_skip() then takes it out of its ring.
 */
const struct entry_record *merger_take(struct merger *merger, struct buffer *batch, size_t size);
void merger_skip(struct merger *merger);

/* After an advance, for a feed that has records up to the watermark. */
void merger_add_feed(struct merger *merger, struct feed *feed);

/* No later record will be older than this. It is 0 until the stream has first advanced. */
u64 merger_watermark(const struct merger *merger);

bool merger_has_more(const struct merger *merger);

/* The next call or task record that a thread wrote after `record`, if it has yet. */
const struct record *merger_look_ahead(const struct merger *merger, const struct record *record);

bool merger_is_crowded(const struct merger *merger);

/* Whether a feed has given a loss record. */
bool merger_feeds_have_lost(const struct merger *merger);
