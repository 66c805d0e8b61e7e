/* Who handles which of the points that -e names. add_point_sources() calls these. */
#pragma once

#include "capture/points/point_engine.h"
#include "cmd/options/trace_options.h"
#include "probe/plan/point_plan.h"

/*
 * Each is called once, with all the requests of its kind, if there are any. It appends its source
 * to `options->capture.sources`, where the engine's is already. The requests are copies in an
 * array that is freed after the call; their texts last as long as the options.
 */
struct point_requests {
	struct trace_options *options;
	struct point_engine *engine;
	struct point_request *all;
	size_t count;
	struct source *kernel_names;
};

void add_point_source(const struct point_requests *requests, struct source *source);

/* -s can only raise it: a probe names the very strings that are wanted. */
static inline u32 probe_string_limit(const struct trace_options *options)
{
	return options->catalog.string_limit > POINT_STRING_LIMIT ? options->catalog.string_limit
								  : POINT_STRING_LIMIT;
}

/* Defines a point of the kernel's, and returns its id. */
u32 define_kernel_point(const struct point_requests *requests, const struct point *point);

static inline u32 add_planned_site(const struct point_requests *requests, u32 point,
				   const struct point_plan *plan)
{
	return point_engine_add_site(requests->engine, point, plan->steps, plan->step_count);
}

/* uprobe:, uretprobe:, usdt:, sdt_PROVIDER:NAME and probe_BINARY:NAME. */
bool add_user_probes(const struct point_requests *requests, struct error *error);

/* kprobe:, kretprobe: and probe:NAME. */
bool add_kernel_probes(const struct point_requests *requests, struct error *error);

bool add_tracepoints(const struct point_requests *requests, struct error *error);
bool add_clock(const struct point_requests *requests, struct error *error);
