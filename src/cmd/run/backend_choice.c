#include "cmd/run/backend_choice.h"

#include "cmd/messages.h"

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
		print_message("%s, " FALLBACK_PHRASE ", which is slower; %s", obstacle.cause,
			      obstacle.remedy);
	capture->backend = BACKEND_PTRACE;
	return true;
}

bool choose_backend(const struct run_plan *plan, struct capture_options *capture,
		    struct error *error)
{
	const char *stopper = capture->injections ? "tampering"
			      : plan->text.vcpus  ? "-e kvm="
						  : NULL;

	if (stopper) {
		if (capture->backend == BACKEND_BPF)
			return FAIL(error, "%s needs ptrace; leave out --backend=bpf", stopper);
		capture->backend = BACKEND_PTRACE;
		return !needs_bpf(plan) ||
		       FAIL(error, "%s needs ptrace, which cannot trace %s; leave one out", stopper,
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

static bool traces_all_calls(const struct call_set *calls)
{
	for (u32 abi = ABI_NATIVE; abi <= ABI_COMPAT; abi++) {
		if (memchr(calls->has[abi], false, SYSCALL_SLOTS))
			return false;
	}
	return true;
}

/* A filter cannot be removed, so nothing that has it can be detached. */
static const char *filter_objection(const struct run_plan *plan, enum backend_kind backend)
{
	if (plan->capture.follow != FOLLOW_ALL && backend != BACKEND_PTRACE)
		return "--seccomp-bpf cannot be used without -f/--follow-forks, disabling";
	if (plan->capture.detaches_at_exec)
		return "--seccomp-bpf is not enabled because it is not compatible with -b";
	if (plan->filter.call_limit)
		return "--seccomp-bpf is not enabled because it is not compatible with --syscall-limit";
	if (plan->target.pid_count)
		return "--seccomp-bpf is not enabled for processes attached with -p";
	if (traces_all_calls(&plan->catalog.traced))
		return "Seccomp filter is requested but there are no syscalls to filter.  See -e trace to filter syscalls.";
	return NULL;
}

bool keeps_seccomp_filter(const struct run_plan *plan, const struct capture_options *capture)
{
	if (!plan->target.command.allows_filter || capture->scope != SCOPE_THREADS)
		return false;

	const char *objection = filter_objection(plan, capture->backend);

	if (objection)
		print_message("%s", objection);
	return !objection;
}
