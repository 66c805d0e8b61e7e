/* The sources of the points that -e names. */
#pragma once

#include "base/memory.h"
#include "capture/capture.h"
#include "capture/points/point_engine.h"
#include "cmd/options/selection.h"
#include "cmd/sources/kernel_name_source.h"
#include "probe/plan/point_plan.h"

/* All the requests of one kind. Their texts last as long as the run. */
struct point_requests {
	const struct event_options *events;
	const struct target_options *target;
	struct capture_options *capture;
	struct point_engine *engine;
	struct source *kernel_names;
	struct point_request *all;
	size_t count;
};

/* Each is called once, if there are requests for it, and adds its source after the engine's. */
typedef bool add_points_function(const struct point_requests *requests, struct error *error);

add_points_function add_tracepoints, add_clock, add_kernel_probes, add_user_probes;

static inline void add_source(struct capture_options *capture, struct source *source)
{
	APPEND(capture->sources, capture->source_count, source);
}

/* Defines a point of the kernel's, and returns its id. */
static inline u32 define_kernel_point(const struct point_requests *requests,
				      const struct point *point)
{
	u32 id = point_engine_define(requests->engine, point);

	kernel_names_watch(requests->kernel_names, id, point);
	return id;
}

static inline u32 add_planned_site(const struct point_requests *requests, u32 point,
				   const struct point_plan *plan)
{
	return point_engine_add_site(requests->engine, point, plan->steps, plan->step_count);
}
