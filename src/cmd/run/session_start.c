#include "cmd/run/session_start.h"

#include <unistd.h>

#include "base/descriptors.h"
#include "base/program_name.h"
#include "capture/bpf/btf_reader.h"
#include "capture/clock.h"
#include "cmd/messages.h"
#include "cmd/run/backend_choice.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/notices.h"
#include "cmd/run/signals.h"

#define OPENING_PATIENCE NS_PER_SECOND

static struct capture *open_capture(struct session *session, struct error *error)
{
	struct capture_setup *setup = &session->setup;
	size_t source_count = setup->capture.source_count;
	struct obstacle obstacle = { 0 };

	add_bpf_sources(setup, session->plan);

	struct capture *opened = capture_open(&setup->capture, &obstacle, error);

	if (opened || !obstacle.cause ||
	    !fall_back_to_ptrace(session->plan, &setup->capture, obstacle, error))
		return opened;
	drop_sources(setup, source_count);
	setup->events.scheduling = setup->events.faults = false;
	return capture_open(&setup->capture, &obstacle, error);
}

static void describe_target(struct buffer *text, const struct target_options *target,
			    const char *cgroup)
{
	if (target->all)
		buffer_add_text(text, " --all");
	if (cgroup)
		buffer_printf(text, " --cgroup %s", cgroup);
	for (size_t i = 0; i < target->pid_count; i++)
		buffer_printf(text, " -p %d", target->pids[i]);
	for (char **word = target->command.argv; word && *word; word++)
		buffer_printf(text, " %s", *word);
}

static void describe(struct session *session)
{
	const struct run_plan *plan = session->plan;

	uname(&session->machine);
	describe_target(&session->target, &plan->target, plan->capture.cgroup);
	session->info = (struct trace_info){
		.realtime_offset = capture_realtime_offset(session->capture),
		.until = UINT64_MAX,
		.target = buffer_text(&session->target) + !!session->target.size,
		.host = session->machine.nodename,
		.kernel = session->machine.release,
		.abi = ABI_NATIVE,
		.has_calls = call_set_has_any(&plan->catalog.traced, 0, URING_FIRST_SLOT),
		.has_all_calls = catalog_decoder(session->consumer->catalog)->sees_all_calls &&
				 !plan->filter.shortest_call,
		.has_scheduling = session->setup.events.scheduling,
		.has_faults = session->setup.events.faults,
		.holds_calls = session->setup.capture.shortest_call &&
			       session->setup.capture.backend != BACKEND_PTRACE,
		.is_wide = plan->capture.scope != SCOPE_THREADS,
	};
}

/*
 * Events are being captured by now, so an interrupt is kept for the capture to answer. It ends
 * spoor only if opening hangs, as on a FIFO without a reader or in a script's start. A command
 * must not start after an interrupt, so with one there is no waiting.
 */
static bool open_guarded(struct session *session, const sigset_t *blocked, struct error *error)
{
	struct interrupt_guard guard;

	sigprocmask(SIG_BLOCK, blocked, NULL);
	describe(session);
	interrupt_guard_start(&guard, session->consumer->interrupts, 0,
			      session->command ? 0 : OPENING_PATIENCE);

	bool ok = consumer_open(session->consumer, error);

	interrupt_guard_stop(&guard);
	notices_init(session->plan->output.to_stderr);
	return ok;
}

/* It comes before the sources, whose threads and children must not be left to the command. */
static bool become_daemon_if_asked(struct session *session, struct error *error)
{
	if (!session->setup.command.daemon)
		return true;
	session->command = command_prepare(&session->setup.command, error);
	session->daemon = session->command ? command_daemon(session->command) : NULL;
	return session->command;
}

bool session_prepare(struct session *session, struct error *error)
{
	const struct run_plan *plan = session->plan;
	struct command_options *command = &session->setup.command;
	struct capture_options *capture = &session->setup.capture;

	capture->notify = give_notice;
	/* A quick call may begin or end a slow span. */
	if (plan->spans.pair_count)
		capture->shortest_call = 0;
	if (!descriptors_provide(error) || !choose_backend(plan, capture, error))
		return false;
	command->tries_any_file = plan->subcommand == TRACE;
	command->allows_ptrace = capture->backend == BACKEND_PTRACE;
	command->allows_filter = keeps_seccomp_filter(plan, capture);
	command->dies_with_spoor |= command->allows_filter && runs_as_strace();
	capture->kills_targets = command->dies_with_spoor && capture->scope == SCOPE_THREADS;
	return become_daemon_if_asked(session, error);
}

static bool add_command_and_sources(struct session *session, struct error *error)
{
	struct command_options *command = &session->setup.command;
	size_t variable_count = command->environment_count;

	if (!add_sources(&session->setup, session->plan, error))
		return false;
	if (session->daemon && command->environment_count > variable_count)
		command_set_variable(session->command, command->environment[0]);
	return !command->argv || session->daemon ||
	       (session->command = command_prepare(command, error));
}

/* strace counts its command among the traced threads from the start. */
static enum command_entrance entrance_of(const struct run_plan *plan)
{
	if (plan->target.command.daemon)
		return ENTRANCE_ANNOUNCED;
	return plan->subcommand == TRACE && plan->target.pid_count ? ENTRANCE_AT_START
								   : ENTRANCE_AT_EXEC;
}

static bool arm(struct session *session, struct error *error)
{
	const struct target_options *target = &session->plan->target;

	for (size_t i = 0; i < target->pid_count; i++)
		capture_add_process(session->capture, target->pids[i]);

	bool ok = (!session->command || capture_add_command(session->capture, session->command,
							    entrance_of(session->plan), error)) &&
		  capture_arm(session->capture, error);

	for (size_t i = 0; i < target->pid_count; i++) {
		if (capture_refusal(session->capture, i))
			report_error(capture_refusal(session->capture, i));
	}
	/* Probes may need ptrace for themselves. */
	if (ok && session->daemon && !session->plan->events.point_count)
		daemon_hold(session->daemon, session->setup.command.dies_with_spoor);
	return ok;
}

bool session_start(struct session *session, struct error *error)
{
	const struct run_plan *plan = session->plan;
	struct capture_setup *setup = &session->setup;
	struct capture_options *capture = &setup->capture;

	if (!add_command_and_sources(session, error))
		return false;

	sigset_t blocked = choose_signals(plan, capture);

	if (capture->backend == BACKEND_BPF)
		capture->btf = btf_reader_new();
	session->consumer->catalog = catalog_new(&plan->catalog);
	capture->program = catalog_program(session->consumer->catalog);
	selector_init(&session->selector, &plan->filter,
		      catalog_decoder(session->consumer->catalog));
	if (capture->injections || plan->filter.call_limit)
		capture->selector = &session->selector.calls;
	session->capture = open_capture(session, error);
	if (!session->capture || !arm(session, error))
		return false;
	if (plan->events.point_count && (plan->target.pid_count || capture->scope != SCOPE_THREADS))
		session->late_start = late_start_new(catalog_decoder(session->consumer->catalog),
						     setup->events.scheduling, clock_now(),
						     plan->target.pid_count);
	if (!open_guarded(session, &blocked, error) || !capture_start(session->capture, error))
		return false;
	session->consumer->capture = session->capture;
	if (plan->debugs)
		print_message("debug: tracing with %s on Linux %s, as process %d",
			      capture->backend == BACKEND_BPF ? "BPF" : "ptrace",
			      session->machine.release, getpid());
	if (session->command)
		command_release(session->command);
	return true;
}
