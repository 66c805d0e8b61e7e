/* What perf adds to the kernel's records in a perf.data, and a reader of untrusted bytes. */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "abi/integers.h"

#define PERF_PIPE_HEADER_SIZE 16
#define PERF_FEATURE_LIMIT 256
#define BUILD_ID_LIMIT 20
#define PERF_MISC_BUILD_ID_SIZE (1 << 15)

struct perf_section {
	u64 offset;
	u64 size;
};

/* After the magic number and the header's size. */
struct perf_file_header {
	u64 attribute_size; /* with a section of ids */
	struct perf_section attributes;
	struct perf_section data;
	struct perf_section event_types;
	u64 features[PERF_FEATURE_LIMIT / 64];
};

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_FOLDER = 24,
	FEATURE_CLOCK_DATA = 29,
};

enum perf_tool_record {
	TOOL_ATTRIBUTES = 64,
	TOOL_EVENT_TYPE,
	TOOL_TRACING_DATA,
	TOOL_BUILD_ID,
	TOOL_FINISHED_ROUND,
	TOOL_ID_INDEX,
	TOOL_AUXTRACE_INFO,
	TOOL_AUXTRACE,
	TOOL_AUXTRACE_ERROR,
	TOOL_THREAD_MAP,
	TOOL_CPU_MAP,
	TOOL_STAT_CONFIG,
	TOOL_STAT,
	TOOL_STAT_ROUND,
	TOOL_EVENT_UPDATE,
	TOOL_TIME_CONVERSION,
	TOOL_FEATURE,
	TOOL_COMPRESSED,
	TOOL_FINISHED_INIT,
	TOOL_COMPRESSED_ALIGNED,
	TOOL_BPF_METADATA,
};

/* Reading past the end gives zeros, and is remembered. */
struct cursor {
	const u8 *next;
	const u8 *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ bytes, (const u8 *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->next;
}

/* NULL if there are not so many. */
static inline const void *cursor_take(struct cursor *cursor, u64 count, size_t size)
{
	const u8 *start = cursor->next;
	u64 total;

	if (__builtin_mul_overflow(count, size, &total) || total > cursor_left(cursor)) {
		cursor->next = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->next += total;
	return start;
}

static inline u64 cursor_number(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, 1, size);
	u64 number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u64));
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u32));
}

/* The next bytes, as a cursor of their own. */
static inline struct cursor cursor_part(struct cursor *cursor, u64 size)
{
	const void *bytes = cursor_take(cursor, size, 1);

	return bytes ? cursor_over(bytes, size) : cursor_over("", 0);
}

/* Up to and with a NUL. */
static inline const char *cursor_text(struct cursor *cursor)
{
	return cursor_take(cursor, strnlen((const char *)cursor->next, cursor_left(cursor)) + 1, 1)
		       ?: "";
}

/* A record may lie at any address, so its header is a copy. */
struct perf_record {
	struct perf_event_header header;
	struct cursor body;
};

static inline struct perf_record perf_record_at(const void *bytes)
{
	struct perf_record record;

	memcpy(&record.header, bytes, sizeof(record.header));
	record.body = cursor_over((const u8 *)bytes + sizeof(record.header),
				  record.header.size - sizeof(record.header));
	return record;
}
