#include "capture/bpf/copy_plan.h"

#include <bpf/libbpf.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "capture/points/tracefs.h"

#define FEWEST_COPIES 4
#define FEWEST_COPIES_UNPREEMPTED 2 /* one for a sleeper, and one for the others */

static const struct {
	const char *program;
	const char *backstop;
	const char *tracepoint;
} call_hooks[CALL_HOOK_COUNT] = {
	[HOOK_CALL_ENTRY] = { "on_call_entry", "entry_backstop", "sys_enter" },
	[HOOK_CALL_EXIT] = { "on_call_exit", "exit_backstop", "sys_exit" },
};

const char *tracepoint_of(const struct bpf_program *program)
{
	return after_prefix(bpf_program__section_name(program), HOOK_SECTION);
}

/* The others fire under a spinlock, with interrupts off, or in one thread a CPU. */
static bool can_be_preempted_at(const char *tracepoint)
{
	static const char *const safe[] = { "sched_switch", "sched_waking", "signal_",
					    "page_fault_",  "cgroup_",	    "io_uring_cqe_overflow",
					    "cpuhp_" };

	for (size_t i = 0; i < ARRAY_SIZE(safe); i++) {
		if (starts_with(tracepoint, safe[i]))
			return false;
	}
	return true;
}

/* Returns 0 for a program that is attached by itself. */
static u8 fewest_copies(const struct copy_plan *plan, const struct bpf_program *program)
{
	bool sleeps = bpf_program__flags(program) & BPF_F_SLEEPABLE;

	if (!bpf_program__autoload(program) || !tracepoint_of(program) ||
	    !can_be_preempted_at(tracepoint_of(program)))
		return 0;
	if (plan->are_preemptible && plan->expects_crowd)
		return FIRST_COPY_LIMIT;
	/* Any number of threads can be held at once. */
	if (plan->are_preemptible || (sleeps && !strcmp(bpf_program__name(program), HOLD_HOOK)))
		return FEWEST_COPIES;
	return sleeps ? FEWEST_COPIES_UNPREEMPTED : 0;
}

/* How many hooks with copies before this one share its tracepoint. */
static u8 rank_of(const struct copy_plan *plan, const struct bpf_object *object,
		  const struct bpf_program *hook)
{
	u8 rank = 0;

	for (struct bpf_program *other = NULL;
	     (other = bpf_object__next_program(object, other)) != hook;)
		rank += fewest_copies(plan, other) &&
			!strcmp(tracepoint_of(other), tracepoint_of(hook));
	return rank;
}

/*
 * They slow the start, which one thread has no need of. And while one runs, the kernel skips the
 * tracepoints and kprobes of an interrupt.
 */
static bool wants_backstops(const struct copy_plan *plan, const struct kernel *kernel)
{
	return plan->are_preemptible && plan->expects_crowd &&
	       !kernel_has_request(kernel, "on_tracepoint") &&
	       !kernel_has_request(kernel, "on_kprobe");
}

void copy_plan_make(struct copy_plan *plan, struct kernel *kernel)
{
	struct bpf_object *object = kernel->object;
	struct settings *settings = &kernel->settings;
	struct bpf_map *progress = bpf_object__find_map_by_name(object, "copy_progress");
	struct bpf_program *program;

	plan->are_preemptible = settings->hooks_preemptible;
	plan->expects_crowd =
		settings->follow != FOLLOW_NOTHING || settings->scope != SCOPE_THREADS;
	plan->next_number = CALL_HOOK_COUNT;
	bpf_object__for_each_program (program, object) {
		if (fewest_copies(plan, program) &&
		    rank_of(plan, object, program) == settings->rank_count)
			settings->rank_count++;
	}
	if (!settings->rank_count)
		return;
	bpf_map__set_value_size(progress, THREAD_LIMIT * sizeof(u16));
	bpf_map__set_max_entries(progress, settings->rank_count);
	kernel_request(kernel, COPY_PROGRAM);
	if (!wants_backstops(plan, kernel))
		return;

	struct error unused;
	SCOPED_FD int tracefs = tracefs_open(&unused);

	for (int i = 0; i < CALL_HOOK_COUNT; i++) {
		plan->backstops[i].tracepoint =
			tracefs_event_id(tracefs, "raw_syscalls", call_hooks[i].tracepoint);
		if (plan->backstops[i].tracepoint)
			kernel_request(kernel, call_hooks[i].backstop);
	}
}

void copy_plan_apply(struct copy_plan *plan, const struct bpf_object *object,
		     struct copy_state *states, struct hook_links *links)
{
	const struct bpf_program *program = bpf_object__find_program_by_name(object, links->name);
	u8 number = 0;

	links->fewest = fewest_copies(plan, program);
	if (!links->fewest)
		return;
	while (number < CALL_HOOK_COUNT && strcmp(call_hooks[number].program, links->name) != 0)
		number++;
	if (number == CALL_HOOK_COUNT)
		number = plan->next_number++;
	else if (plan->backstops[number].tracepoint)
		links->backstop = &plan->backstops[number];
	links->copy_code = &plan->code;
	links->state = &states[number];
	links->identity =
		(union copy_identity){ .hook = number, .rank = rank_of(plan, object, program) };
}
