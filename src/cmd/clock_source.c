/* -e cpu-clock */
#include "base/parse.h"
#include "capture/sampler.h"
#include "cmd/point_sources.h"
#include "probe/point_plan.h"

/* A prime, so that it does not keep step with the program's own timers. */
#define DEFAULT_FREQUENCY 997

bool add_clock(const struct point_requests *requests, struct error *error)
{
	u64 frequency = requests->options->events.frequency ?: DEFAULT_FREQUENCY;
	u64 limit = sampler_frequency_limit();

	if (frequency > limit)
		return FAIL(
			error,
			"the kernel allows at most %llu samples a second; lower -F, or raise kernel.perf_event_max_sample_rate",
			limit);

	struct point *point = point_new(POINT_CLOCK, "", "cpu-clock");
	struct point_plan plan;

	point->period = NS_PER_SECOND / frequency;
	point_plan_init(&plan, point, SPACE_KERNEL);

	bool ok = point_plan_finish(&plan, requests->all[requests->count - 1].filter, error);

	if (ok)
		add_point_source(
			requests,
			sampler_new(point->period,
				    add_planned_site(requests,
						     point_engine_define(requests->engine, point),
						     &plan)));
	requests->options->stacks.names_places = true;
	point_plan_free(&plan);
	point_free(point);
	return ok;
}
