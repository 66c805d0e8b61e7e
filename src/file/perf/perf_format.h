/* What perf adds to the kernel's records in a perf.data. */
#pragma once

#include <linux/perf_event.h>

#include "symbol/cursor.h"

#define PERF_PIPE_HEADER_SIZE 16
#define PERF_FEATURE_LIMIT 256
#define BUILD_ID_LIMIT 20
#define PERF_MISC_BUILD_ID_SIZE (1 << 15)

/* The kernel's header at hand may be too old for these. */
#define KERNEL_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((u64)-640)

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

/* A record may lie at any address, so its header is a copy. */
struct perf_record {
	struct perf_event_header header;
	struct cursor body;
};

struct timed_record {
	struct perf_record record;
	u64 time;		   /* or 0 */
	const u64 *deferred_chain; /* a sample's user frames, if they came apart from it */
	size_t deferred_count;
};

static inline struct perf_record perf_record_at(const void *bytes)
{
	struct perf_record record;

	memcpy(&record.header, bytes, sizeof(record.header));
	record.body = cursor_over((const u8 *)bytes + sizeof(record.header),
				  record.header.size - sizeof(record.header));
	return record;
}
