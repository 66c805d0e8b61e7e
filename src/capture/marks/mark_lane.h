/* Turns the entries that one thread has written into records. */
#pragma once

#include "base/id_map.h"
#include "capture/marks/mark_memory.h"
#include "capture/merger.h"

/* The formats that have been defined in the stream. A zeroed set is empty. */
struct mark_sites {
	struct id_map by_id;
	size_t size;
};

void mark_sites_free(struct mark_sites *sites);

struct mark_lane {
	struct feed feed;
	struct mark_memory *memory;
	struct mark_sites *sites;
	u32 index;
	struct task_record task; /* as the kernel told it */
	s64 clock_offset;	 /* of the program's time namespace */
	struct buffer renames;	 /* struct task_records, for marks from their time on */

	bool has_spoken; /* since its owner cleared this */

	u32 chunk; /* 0 before the first */
	u32 offset;
	u32 used;
	u32 *chunk_allowance;
	u32 site_ids[SPOOR_FORMAT_SLOTS];
	u32 losses_seen;
	u32 losses_due;
	u32 losses_reported;
	u64 watermark;
	struct spoor_entry next;
};

/*
 * Returns true if the lane has records up to the watermark. None will be older than `floor`.
 * Each chunk that it passes is taken from the allowance, which a list that loops will use up.
 */
bool mark_lane_advance(struct mark_lane *lane, u64 floor, u64 watermark, u32 *chunk_allowance);

/* Lets another thread have its memory. */
void mark_lane_free(struct mark_lane *lane);
