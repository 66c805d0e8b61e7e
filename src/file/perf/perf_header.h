/*
 * What a perf.data says beside its events. A file has it in its header and after its data; a pipe,
 * in its first records. Zeroed but for `arch`, a struct perf_header is empty.
 */
#pragma once

#include "arch/arch.h"
#include "base/hash_map.h"
#include "event/point.h"
#include "file/perf/perf_format.h"

struct perf_event {
	struct perf_event_attr attributes;
	u32 number; /* from 1; the id of its DEFINE_POINT */
	char *name; /* or NULL */
	char *system;
	char *format; /* a tracepoint's, or NULL */

	struct point *point; /* once it is defined */
	bool prints_symbols;
};

/* What the kernel calls one CPU's or one thread's part of an event. */
struct perf_counter {
	struct perf_event *event;
	bool is_of_cpu; /* and of no thread, as with -a */
	u64 value;	/* when it was last read */
};

struct build_id {
	u8 bytes[BUILD_ID_LIMIT];
	u8 size;
};

struct named_build_id {
	char *path;
	struct build_id id;
};

/* A PERF_RECORD_MMAP or MMAP2. */
struct perf_mapping {
	u64 start;
	u64 size;
	u64 offset;
	const char *path;
	struct build_id id;
	u64 inode; /* or 0 */
};

struct perf_header {
	struct perf_event **events;
	size_t event_count;
	struct hash_map counters;
	struct named_build_id *build_ids;
	size_t build_id_count;
	struct buffer kernel_strings; /* their definitions */

	/* Or NULL. */
	char *host;
	char *kernel;
	char *command_line;

	const struct arch *arch; /* NULL if spoor does not know it */
	s64 realtime_offset;
	bool is_folder;
};

/* These return false if the bytes are damaged. */
bool perf_header_add_event(struct perf_header *header, struct cursor attributes, struct cursor ids);
bool perf_header_add_feature(struct perf_header *header, u64 feature, struct cursor bytes);
bool perf_header_add_record(struct perf_header *header, struct perf_record record);

/* Its size is 0 if it is not known, as when containers had several files at that path. */
struct build_id perf_header_build_id(const struct perf_header *header, const char *path);

void perf_header_free(struct perf_header *header);
