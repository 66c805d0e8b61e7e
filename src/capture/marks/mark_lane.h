/* Turns the entries of one lane into records. */
#pragma once

#include "base/name_table.h"
#include "capture/marks/mark_memory.h"
#include "capture/merger.h"

/* The formats that have been defined in the stream. A zeroed set is empty. */
struct mark_sites {
	struct name_table formats; /* an id is one more than the index */
};

void mark_sites_free(struct mark_sites *sites);

struct mark_thread {
	struct task_record task; /* as the kernel told it */
	struct buffer renames;	 /* struct task_records, for marks from their time on */
	bool has_marked;	 /* since its owner cleared this */
};

void mark_thread_apply_renames(struct mark_thread *thread, u64 time);

/* What the lanes of one buffer have in common. */
struct mark_lanes {
	struct mark_memory *memory;
	struct mark_sites *sites;
	struct hash_map threads; /* struct mark_threads, by their numbers */
	s64 clock_offset;	 /* of the program's time namespace */
	u32 chunk_allowance; /* each chunk that is passed takes one, so a list that loops ends */
	u32 unknown_marks;   /* of threads that have not joined */
	bool has_overflowed;
};

struct mark_lane {
	struct feed feed;
	struct mark_lanes *all;
	u32 index;
	u32 thread_number;	    /* of the next entry; in version 1, the lane's index */
	struct mark_thread *thread; /* NULL if unknown; good until the next advance */

	u32 chunk; /* 0 before the first */
	u32 offset;
	u32 used;
	u32 site_ids[SPOOR_FORMAT_SLOTS];
	u32 losses_seen;
	u32 losses_due;
	u32 losses_reported;
	u64 watermark;
	struct spoor_entry next;
};

/* Returns true if the lane has records up to the watermark. None will be older than `floor`. */
bool mark_lane_advance(struct mark_lane *lane, u64 floor, u64 watermark);

/* In version 1, lets another thread have its memory. */
void mark_lane_free(struct mark_lane *lane);

/* Appends the record of an entry that has all of its format. Returns NULL if it makes no sense. */
struct record *add_entry_record(struct buffer *batch, const struct task_record *task,
				const struct spoor_entry *entry, const char *bytes);
