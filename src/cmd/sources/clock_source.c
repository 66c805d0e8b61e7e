/* -e cpu-clock */
#include "base/time_units.h"
#include "capture/points/sampler.h"
#include "cmd/sources/point_sources.h"
#include "probe/plan/point_plan.h"

/* A prime, so that it does not keep step with the program's own timers. */
#define DEFAULT_FREQUENCY 997

static bool choose_sampling(const struct point_requests *requests, struct sampling *sampling,
			    struct error *error)
{
	const char *text = requests->all->text;
	u64 frequency = requests->events->frequency ?: DEFAULT_FREQUENCY;
	u64 limit = sampler_frequency_limit();

	*sampling = (struct sampling){ NS_PER_SECOND / frequency, !strcmp(text, "cpu-clock:k"),
				       !strcmp(text, "cpu-clock:u") };
	if (requests->count > 1)
		return FAIL(error, "cpu-clock is named twice; name it once");
	if (!sampling->skips_user && !sampling->skips_kernel && strcmp(text, "cpu-clock") != 0)
		return FAIL(error,
			    "no clock '%s'; there are cpu-clock, cpu-clock:u and cpu-clock:k",
			    text);
	return frequency <= limit ||
	       FAIL(error,
		    "the kernel allows at most %llu samples a second; lower -F, or raise kernel.perf_event_max_sample_rate",
		    limit);
}

bool add_clock(const struct point_requests *requests, struct error *error)
{
	struct sampling sampling;

	if (!choose_sampling(requests, &sampling, error))
		return false;

	struct point *point = point_new(POINT_CLOCK, "", requests->all->text);
	struct point_plan plan;

	point->period = sampling.period;
	point_plan_init(&plan, point, SPACE_KERNEL);

	bool ok = point_plan_finish(&plan, requests->all->filter, error);

	if (ok) {
		u32 id = point_engine_define(requests->engine, point);

		add_source(requests->capture,
			   sampler_new(sampling, add_planned_site(requests, id, &plan)));
	}
	point_plan_free(&plan);
	point_free(point);
	return ok;
}
