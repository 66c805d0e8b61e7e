#include "file/perf/perf_event_names.h"

#include <linux/hw_breakpoint.h>

#include "abi/integers.h"
#include "base/memory.h"

#define NAME_IN(names, index) ((index) < ARRAY_SIZE(names) ? (names)[index] : NULL)

static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static bool add_cache_name(struct buffer *name, u32 config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const operations[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	u32 cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return false;
	buffer_printf(name, "%s-%s", caches[cache], operations[operation][result]);
	return true;
}

/* On a hybrid processor, the upper half of a hardware event's config says which kind of core. */
static bool add_known_name(struct buffer *name, const struct perf_event_attr *attributes)
{
	u64 config = attributes->config;
	const char *listed = NULL;

	switch (attributes->type) {
	case PERF_TYPE_HARDWARE:
		listed = NAME_IN(hardware, (u32)config);
		break;
	case PERF_TYPE_SOFTWARE:
		listed = NAME_IN(software, config);
		break;
	case PERF_TYPE_HW_CACHE:
		return add_cache_name(name, config);
	case PERF_TYPE_RAW:
		buffer_printf(name, "raw 0x%llx", config);
		return true;
	case PERF_TYPE_BREAKPOINT:
		buffer_printf(name, "mem:0x%llx:%s%s%s", attributes->bp_addr,
			      attributes->bp_type & HW_BREAKPOINT_R ? "r" : "",
			      attributes->bp_type & HW_BREAKPOINT_W ? "w" : "",
			      attributes->bp_type & HW_BREAKPOINT_X ? "x" : "");
		return true;
	}
	buffer_add_text(name, listed ?: "");
	return listed;
}

/* Older perfs leave guests out by default and newer ones do not, so neither is worth a modifier. */
static void add_modifiers(struct buffer *name, const struct perf_event_attr *attributes)
{
	size_t start = name->size;

	buffer_add_char(name, ':');
	if (attributes->exclude_kernel || attributes->exclude_user || attributes->exclude_hv)
		buffer_printf(name, "%s%s%s", attributes->exclude_kernel ? "" : "k",
			      attributes->exclude_user ? "" : "u",
			      attributes->exclude_hv ? "" : "h");
	buffer_repeat(name, 'p', attributes->precise_ip);
	if (attributes->exclude_host && !attributes->exclude_guest)
		buffer_add_char(name, 'G');
	if (name->size == start + 1)
		name->size = start;
	else if (attributes->exclude_guest && !attributes->exclude_host)
		buffer_add_char(name, 'H');
}

void add_perf_event_name(struct buffer *name, const struct perf_event_attr *attributes)
{
	if (attributes->type == PERF_TYPE_TRACEPOINT)
		return buffer_printf(name, "tracepoint-%llu", attributes->config);
	if (!add_known_name(name, attributes))
		buffer_printf(name, "unknown event PMU=%u config=0x%llx", attributes->type,
			      attributes->config);
	add_modifiers(name, attributes);
}
