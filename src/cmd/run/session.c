#include "cmd/run/session.h"

#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/program_name.h"
#include "base/scoped.h"
#include "capture/bpf/btf_reader.h"
#include "capture/clock.h"
#include "cmd/messages.h"
#include "cmd/run/backend_choice.h"
#include "cmd/run/closing_notes.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/notices.h"
#include "cmd/run/output_watch.h"
#include "cmd/run/selector.h"
#include "cmd/run/signals.h"
#include "cmd/sources/sources.h"
#include "event/late_start.h"

#define OPENING_PATIENCE NS_PER_SECOND

struct session {
	const struct run_plan *plan;
	struct consumer *consumer;
	struct capture_setup setup;
	struct command *command;
	struct daemon *daemon; /* with -D */
	u64 command_end;       /* when a daemon saw it */
	bool has_told_failure; /* of the command's execve */
	struct selector selector;
	struct capture *capture;
	struct trace_info info;
	struct utsname machine;
	struct buffer target;
	struct late_start *late_start; /* until it has passed */
};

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

static bool prepare(struct session *session, struct error *error)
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

static bool start(struct session *session, struct error *error)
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

static void report_failure(struct session *session)
{
	struct error error;

	if (!session->has_told_failure && !command_check(session->command, &error))
		session->has_told_failure = !report_error(&error);
}

/* After an execve that has failed, the calls are spoor's own. */
static bool hides_record(const struct session *session, const struct record *record)
{
	const struct fetch_program *program = session->setup.capture.program;
	const struct entry_record *entry = (const void *)record;

	return record->kind == RECORD_CALL_ENTRY &&
	       !(program->calls[entry->abi][entry->slot].actions & CALL_EXECS);
}

/* For when something is to be said, or tracing is to end, at one record exactly. */
static void add_singly(struct session *session, const struct buffer *batch, bool has_failed)
{
	struct consumer *consumer = session->consumer;

	for (size_t done = 0; done < batch->size && !consumer->limit_reached;) {
		const struct record *record = (const void *)(batch->bytes + done);
		bool is_of_failure =
			has_failed && record->tid == (u32)command_pid(session->command);

		done += record->size;
		if (is_of_failure && record->kind == RECORD_EXIT) {
			consumer->sink->flush(consumer->sink);
			report_failure(session);
		}
		if (!is_of_failure || !hides_record(session, record))
			timeline_add(consumer->timeline, record, record->size);
	}
}

static bool take_batch(struct session *session, struct buffer *batch, bool is_last)
{
	struct consumer *consumer = session->consumer;

	if (session->late_start && !late_start_take(session->late_start, batch, is_last)) {
		late_start_free(session->late_start);
		session->late_start = NULL;
	}
	if (consumer->take_records)
		return consumer->take_records(consumer, batch);

	struct error failure;
	bool has_failed = session->command && !command_check(session->command, &failure);

	if (has_failed || session->plan->filter.call_limit)
		add_singly(session, batch, has_failed);
	else
		timeline_add(consumer->timeline, batch->bytes, batch->size);
	return consumer->sink->flush(consumer->sink);
}

static void watch_output(const struct session *session)
{
	const struct run_plan *plan = session->plan;
	struct output_watch_options watch = {
		*session->consumer->interrupts,
		plan->quiet_given,
		.skips_rest = plan->output.to_stderr && isatty(STDERR_FILENO) && !plan->counting,
	};

	output_watch_start(session->capture, &watch);
}

/* If others outlive the command, its parent waits only for the trace up to its end. */
static void let_ended_command_go(struct session *session)
{
	if (!session->command_end && daemon_command_waits(session->daemon))
		session->command_end = clock_now();
	if (session->command_end &&
	    timeline_time(session->consumer->timeline) >= session->command_end &&
	    capture_has_targets(session->capture))
		daemon_let_go(session->daemon);
}

static void follow(struct session *session)
{
	SCOPED_BUFFER struct buffer batch = { 0 };

	while (capture_next(session->capture, &batch) && take_batch(session, &batch, false)) {
		if (session->daemon)
			let_ended_command_go(session);
	}
	capture_stop(session->capture);
	if (session->consumer->limit_reached && !(session->plan->text.quiet & QUIET_ATTACH))
		print_message("System call limit has been reached, detaching tracees");
	batch.size = 0;
	if (session->late_start)
		take_batch(session, &batch, true);
	timeline_finish(session->consumer->timeline);
}

/* Returns a status as wait() gives it. Only a command that was traced to its end gives its own. */
static int await_command(struct session *session, int interrupt)
{
	sigset_t interrupts = *session->consumer->interrupts;
	int status = 0;

	if (!session->command)
		return interrupt;
	if (session->daemon || session->consumer->limit_reached ||
	    (interrupt &&
	     (capture_has_targets(session->capture) || capture_has_left_command(session->capture))))
		return interrupt;
	/* Nothing watches for interrupts now. The output may have left a SIGPIPE. */
	sigdelset(&interrupts, SIGPIPE);
	if (!interrupt)
		sigprocmask(SIG_UNBLOCK, &interrupts, NULL);
	command_wait(session->command, true, &status);
	return capture_has_left_command(session->capture) ? 0 : status;
}

/* Returns false if the output is incomplete. `status` is as wait() gives it. */
static bool run_to_end(struct session *session, int *status)
{
	const struct capture_options *options = &session->setup.capture;

	watch_output(session);
	follow(session);

	bool ok = consumer_close(session->consumer);
	struct output_watch_result watched = output_watch_stop();
	int interrupt = watched.signal ?: capture_interrupts(session->capture).signal;
	struct interrupt_guard guard = { 0 };

	/* These last lines may find stderr blocked too. */
	if (interrupt)
		interrupt_guard_start(&guard, &options->interrupts, ECHO_TIME, 0);
	*status = await_command(session, interrupt);
	if (session->command)
		report_failure(session);
	print_closing_notes(session->consumer, watched.bytes_skipped);
	interrupt_guard_stop(&guard);
	for (size_t i = 0; i < options->source_count; i++)
		ok &= !options->sources[i]->failed;
	return ok;
}

static int run_prepared(void *context)
{
	struct session *session = context;
	struct consumer *consumer = session->consumer;
	struct error error;
	int status = 0;
	bool ok = start(session, &error);

	if (!ok) {
		report_error(&error);
		if (session->capture)
			capture_stop(session->capture);
		consumer_close(consumer);
	} else {
		ok = run_to_end(session, &status);
	}

	if (session->daemon)
		daemon_let_go(session->daemon);
	command_free(session->command);
	capture_close(session->capture);
	consumer_free(consumer);
	capture_setup_free(&session->setup);
	buffer_free(&session->target);
	late_start_free(session->late_start);
	if (WIFSIGNALED(status))
		return die_of(WTERMSIG(status));
	return WEXITSTATUS(status) ?: !ok;
}

int run_session(struct consumer *consumer)
{
	const struct run_plan *plan = consumer->plan;
	struct session session = { plan,
				   consumer,
				   { plan->capture, plan->target.command, plan->events } };
	struct error error;

	consumer->info = &session.info;
	consumer->interrupts = &session.setup.capture.interrupts;
	if (!prepare(&session, &error))
		return exit_status(false, &error);
	if (session.daemon)
		daemon_serve(session.daemon, run_prepared, &session);
	return run_prepared(&session);
}
