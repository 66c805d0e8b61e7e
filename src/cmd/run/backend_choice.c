#include "cmd/run/backend_choice.h"

#include <stdio.h>

#include "capture/bpf/faults.h"

/* Returns the first thing asked for that only BPF can do, or NULL. */
static const char *needs_bpf(const struct trace_options *options)
{
	const struct event_options *events = &options->events;
	const struct call_set *calls = &options->catalog.traced;

	if (options->capture.scope != SCOPE_THREADS)
		return options->capture.cgroup ? "--cgroup" : "--all";
	if (events->point_count)
		return events->points[0].text;
	if (events->scheduling)
		return "scheduling";
	if (events->faults)
		return "page faults";
	return events->uring_named && call_set_has_any(calls, URING_FIRST_SLOT, CALL_SLOTS)
		       ? "io_uring's operations"
		       : NULL;
}

bool fall_back_to_ptrace(struct trace_options *options, struct obstacle obstacle,
			 struct error *error)
{
	if (options->backend_given)
		return false;
	if (needs_bpf(options))
		return FAIL(error, "ptrace cannot trace %s, and %s; %s", needs_bpf(options),
			    obstacle.cause, obstacle.remedy);
	if (!options->quiet_given)
		fprintf(stderr, "spoor: %s, " FALLBACK_PHRASE ", which is slower; %s\n",
			obstacle.cause, obstacle.remedy);
	options->capture.backend = BACKEND_PTRACE;
	options->command.allows_ptrace = true;
	return true;
}

bool choose_backend(struct trace_options *options, struct error *error)
{
	struct capture_options *capture = &options->capture;

	options->backend_given = capture->backend != BACKEND_ANY;
	if (capture->backend == BACKEND_PTRACE) {
		options->command.allows_ptrace = true;
		return !needs_bpf(options) ||
		       FAIL(error, "ptrace cannot trace %s; use --backend=bpf", needs_bpf(options));
	}

	struct obstacle obstacle = bpf_obstacle();

	capture->backend = BACKEND_BPF;
	if (!obstacle.cause)
		return true;
	error_set(error, "%s; %s", obstacle.cause, obstacle.remedy);
	return fall_back_to_ptrace(options, obstacle, error);
}

void add_default_events(struct trace_options *options)
{
	if (!options->events.all_by_default || options->capture.backend != BACKEND_BPF)
		return;

	const char *remedy = fault_source_obstacle();

	options->events.scheduling = true;
	options->events.faults |= !remedy;
	if (remedy && !options->quiet_given)
		fprintf(stderr, "spoor: page faults are left out: %s\n", remedy);
}
