#include "cmd/sources/sources.h"

#include <stdlib.h>
#include <sys/param.h>

#include "capture/bpf/faults.h"
#include "capture/bpf/scheduling.h"
#include "capture/marks/marks.h"
#include "capture/network_names.h"
#include "capture/process/inner_ids.h"
#include "capture/ptrace/vcpu_stops.h"
#include "cmd/messages.h"
#include "cmd/probe/saved_events.h"
#include "cmd/sources/point_sources.h"
#include "cmd/sources/stack_source.h"

/* Samples have a place in the code, which the source of stacks names. */
static bool has_samples(const struct event_options *events)
{
	for (size_t i = 0; i < events->point_count; i++) {
		if (request_kind_of(events->points[i].text) == REQUEST_CLOCK)
			return true;
	}
	return false;
}

static bool add_point_sources(struct capture_setup *setup, const struct target_options *target,
			      struct error *error)
{
	/* By enum request_kind. The last also takes the USDT probes. */
	static add_points_function *const handlers[] = { add_tracepoints, add_clock,
							 add_kernel_probes, add_user_probes };
	struct event_options *events = &setup->events;

	if (!expand_saved_probes(events, &setup->arena, error))
		return false;

	struct point_requests requests = { events, target, &setup->capture, point_engine_new(),
					   kernel_names_new() };

	add_source(&setup->capture, point_engine_source(requests.engine));
	add_source(&setup->capture, requests.kernel_names);
	for (size_t kind = 0; kind < ARRAY_SIZE(handlers); kind++) {
		requests.count = 0;
		for (size_t i = 0; i < events->point_count; i++) {
			if (MIN(request_kind_of(events->points[i].text), REQUEST_UPROBE) == kind)
				ARENA_APPEND(&setup->arena, requests.all, requests.count,
					     events->points[i]);
		}
		if (requests.count && !handlers[kind](&requests, error))
			return false;
	}
	return true;
}

static bool add_mark_source(struct capture_setup *setup, struct error *error)
{
	struct command_options *command = &setup->command;
	bool sets_marker = setup->events.sets_marker && command->argv;
	char *marker = NULL;
	struct source *source = mark_source_new(&setup->capture, images_of(&setup->capture),
						sets_marker ? &marker : NULL, error);

	if (!source)
		return false;
	add_source(&setup->capture, source);
	if (marker) {
		char **given = command->environment;

		/* First, so that -E has the last word. */
		command->environment =
			arena_allocate(&setup->arena, ++command->environment_count, sizeof(char *));
		for (size_t i = 0; i < command->environment_count; i++)
			command->environment[i] = i ? given[i - 1] : marker;
	}
	return true;
}

static void warn(const struct error *warning)
{
	report_error(warning);
}

bool add_sources(struct capture_setup *setup, const struct run_plan *plan, struct error *error)
{
	struct capture_options *capture = &setup->capture;

	if (!plan->catalog.arguments_unused &&
	    call_set_has_any(&plan->catalog.traced, 0, CALL_SLOTS))
		add_source(capture, network_names_new());
	if (capture->scope != SCOPE_THREADS)
		add_source(capture, inner_id_source_new());
	if (plan->text.vcpus)
		add_source(capture, vcpu_source_new(plan->text.vcpus, plan->catalog.string_limit));
	if (plan->events.point_count && !add_point_sources(setup, &plan->target, error))
		return false;
	if (plan->catalog.marks && !add_mark_source(setup, error))
		return false;
	if (plan->stacks.wanted || has_samples(&setup->events))
		add_source(capture, stack_source_new(&plan->stacks, images_of(capture), warn));
	return true;
}

void add_bpf_sources(struct capture_setup *setup, const struct run_plan *plan)
{
	struct event_options *events = &setup->events;

	if (events->all_by_default && setup->capture.backend == BACKEND_BPF) {
		struct error remedy;
		bool has_faults = faults_can_be_watched(&remedy);

		events->scheduling = true;
		events->faults |= has_faults;
		if (!has_faults && !plan->quiet_given)
			print_message("page faults are left out: %s", remedy.message);
	}
	if (events->scheduling)
		add_source(&setup->capture, scheduling_source_new());
	if (events->faults)
		add_source(&setup->capture, fault_source_new());
}

void drop_sources(struct capture_setup *setup, size_t kept)
{
	struct capture_options *capture = &setup->capture;

	for (size_t i = kept; i < capture->source_count; i++) {
		if (capture->sources[i]->free)
			capture->sources[i]->free(capture->sources[i]);
	}
	capture->source_count = kept;
}

void capture_setup_free(struct capture_setup *setup)
{
	drop_sources(setup, 0);
	free(setup->capture.sources);
	arena_free(&setup->arena);
}
