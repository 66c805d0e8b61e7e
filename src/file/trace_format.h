/* The layout of trace.data. docs/trace-data.md specifies it. */
#pragma once

#include <stddef.h>

#include "abi/record.h"
#include "base/buffer.h"
#include "event/trace_info.h"

#define TRACE_MAGIC "SPOORDAT"
#define TRACE_END_MAGIC "SPOOREND"
#define CHUNK_MAGIC "\x89spchunk"
#define MAGIC_SIZE 8
#define TRACE_VERSION 1

/*
 * Far above the largest record, which --capture-limit bounds. Chunks are unpacked one at a time, so
 * this bounds a reader's memory however well a file compresses.
 */
#define CHUNK_SIZE_LIMIT (128U << 20)

struct trace_header {
	char magic[MAGIC_SIZE];
	u32 version;
	u32 version_complement; /* tells damage from a newer version */
};

enum chunk_kind {
	CHUNK_SETTINGS = 1,
	CHUNK_DEFINITIONS,
	CHUNK_EVENTS,
	CHUNK_CHECKPOINT,
	CHUNK_INDEX,
	CHUNK_PADDING, /* only in old files, and skipped like any unknown kind */
};

/* One zstd frame follows. */
struct chunk_header {
	char magic[MAGIC_SIZE];
	u32 kind;
	u32 packed_size;
	u32 size;
	u32 records_size;    /* the times of the records take the rest */
	u64 events_before;   /* in all earlier chunks */
	u64 base_time;	     /* of the last record before it */
	u64 checksum;	     /* of the frame */
	u64 header_checksum; /* of all the above */
};

/* One for each chunk of definitions and each checkpoint. */
struct index_entry {
	u64 offset;
	u64 time;
	u32 kind;
	u32 unused;
};

struct trace_trailer {
	u64 index_offset;
	char magic[MAGIC_SIZE];
};

u64 trace_checksum(const void *bytes, size_t size);

static inline u64 chunk_header_checksum(const struct chunk_header *header)
{
	return trace_checksum(header, offsetof(struct chunk_header, header_checksum));
}

/* Whether the record counts among the events, as a loss would count it. */
static inline bool record_is_event(const struct record *record)
{
	const u32 others = 1 << RECORD_CALL_EXIT | 1 << RECORD_FORK | 1 << RECORD_EXEC |
			   1 << RECORD_LOSS | 1 << RECORD_ATTACH | 1 << RECORD_URING_SUBMIT |
			   1 << RECORD_TICK | 1 << RECORD_DEFINITION;

	return !(others >> record->kind & 1) &&
	       !(record->kind == RECORD_CALL_ENTRY && record->flags & ENTRY_REREAD) &&
	       !(record->kind == RECORD_EXIT && record->flags & EXIT_REAPED);
}

void add_settings(struct buffer *text, const struct trace_info *info, const char *call_settings);

/* The strings that it sets point into `text`, which has a NUL after its `size` bytes. */
void read_settings(const char *text, size_t size, struct trace_info *info,
		   const char **call_settings);
