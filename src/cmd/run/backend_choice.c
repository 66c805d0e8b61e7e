#include "cmd/run/backend_choice.h"

#include <stdio.h>

/* Returns the first thing asked for that only BPF can do, or NULL. */
static const char *needs_bpf(const struct run_plan *plan)
{
	const struct event_options *events = &plan->events;
	const struct call_set *calls = &plan->catalog.traced;

	if (plan->capture.scope != SCOPE_THREADS)
		return plan->capture.cgroup ? "--cgroup" : "--all";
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

bool fall_back_to_ptrace(const struct run_plan *plan, struct capture_options *capture,
			 struct obstacle obstacle, struct error *error)
{
	if (plan->capture.backend != BACKEND_ANY)
		return false;
	if (needs_bpf(plan))
		return FAIL(error, "ptrace cannot trace %s, and %s; %s", needs_bpf(plan),
			    obstacle.cause, obstacle.remedy);
	if (!plan->quiet_given)
		fprintf(stderr, "spoor: %s, " FALLBACK_PHRASE ", which is slower; %s\n",
			obstacle.cause, obstacle.remedy);
	capture->backend = BACKEND_PTRACE;
	return true;
}

bool choose_backend(const struct run_plan *plan, struct capture_options *capture,
		    struct error *error)
{
	if (capture->injections) {
		if (capture->backend == BACKEND_BPF)
			return FAIL(error, "tampering needs ptrace; leave out --backend=bpf");
		capture->backend = BACKEND_PTRACE;
		return !needs_bpf(plan) ||
		       FAIL(error, "tampering needs ptrace, which cannot trace %s; leave one out",
			    needs_bpf(plan));
	}
	if (capture->backend == BACKEND_PTRACE)
		return !needs_bpf(plan) ||
		       FAIL(error, "ptrace cannot trace %s; use --backend=bpf", needs_bpf(plan));

	struct obstacle obstacle = bpf_obstacle();

	capture->backend = BACKEND_BPF;
	if (!obstacle.cause)
		return true;
	error_set(error, "%s; %s", obstacle.cause, obstacle.remedy);
	return fall_back_to_ptrace(plan, capture, obstacle, error);
}
