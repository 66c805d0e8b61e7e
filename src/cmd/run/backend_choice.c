#include "cmd/run/backend_choice.h"

#include <stdio.h>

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

bool choose_backend(struct trace_options *options, struct error *error)
{
	struct capture_options *capture = &options->capture;
	bool asked = capture->backend != BACKEND_ANY;

	if (!asked)
		capture->backend = bpf_is_permitted() ? BACKEND_BPF : BACKEND_PTRACE;
	if (capture->backend == BACKEND_BPF) {
		options->events.scheduling |= options->events.all_by_default;
		options->events.faults |= options->events.all_by_default;
		return true;
	}
	if (needs_bpf(options))
		return FAIL(
			error, "ptrace cannot trace %s; %s", needs_bpf(options),
			asked ? "use --backend=bpf"
			      : "that takes BPF, which is not permitted, so run spoor as root (sudo)");
	if (!asked && !options->quiet_given)
		fputs("spoor: BPF is not permitted, so this uses ptrace, which is slower; sudo gives the fast back end\n",
		      stderr);
	options->command.allows_ptrace = true;
	return true;
}
