#include "cmd/run/session.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/btf_reader.h"
#include "capture/clock.h"
#include "cmd/messages.h"
#include "cmd/run/backend_choice.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/notices.h"
#include "cmd/run/output_watch.h"
#include "cmd/run/selector.h"
#include "cmd/run/status_line.h"
#include "cmd/sources/sources.h"
#include "event/late_start.h"

#define OPENING_PATIENCE NS_PER_SECOND

/* Pauses that are worth a line. Scripts take one on stderr for trouble, so a log needs more. */
#define PAUSES_FOR_A_TERMINAL (200 * NS_PER_MS)
#define PAUSES_FOR_A_LOG (10 * NS_PER_SECOND)

struct session {
	const struct run_plan *plan;
	struct consumer *consumer;
	struct capture_setup setup;
	struct command *command;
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

/* Returns those to block. The command has been forked, and keeps the state that spoor was given. */
static sigset_t choose_signals(enum interruptible interruptible, sigset_t *answered)
{
	static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t blocked;

	sigemptyset(&blocked);
	sigemptyset(answered);
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++) {
		struct sigaction inherited;

		/* As under nohup. A shell's & ignores SIGINT too, but scripts stop with it. */
		sigaction(interrupts[i], NULL, &inherited);
		if (inherited.sa_handler == SIG_IGN && interrupts[i] == SIGHUP)
			continue;
		sigaddset(&blocked, interrupts[i]);
		if (interruptible < INTERRUPT_NEVER)
			sigaddset(answered, interrupts[i]);
	}
	if (interruptible == INTERRUPT_NOR_SUSPEND)
		sigaddset(&blocked, SIGTSTP);
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	signal(SIGCHLD, SIG_DFL);
	return blocked;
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

static bool start(struct session *session, struct error *error)
{
	const struct run_plan *plan = session->plan;
	struct capture_setup *setup = &session->setup;
	struct capture_options *capture = &setup->capture;

	capture->notify = give_notice;
	/* A quick call may begin or end a slow span. */
	if (plan->spans.pair_count)
		capture->shortest_call = 0;
	if (!descriptors_provide(error) || !choose_backend(plan, capture, error) ||
	    !add_sources(setup, plan, error))
		return false;
	setup->command.allows_ptrace = capture->backend == BACKEND_PTRACE;
	if (setup->command.argv && !(session->command = command_prepare(&setup->command, error)))
		return false;

	sigset_t blocked = choose_signals(plan->interruptible, &capture->interrupts);

	if (capture->backend == BACKEND_BPF)
		capture->btf = btf_reader_new();
	session->consumer->catalog = catalog_new(&plan->catalog);
	capture->program = catalog_program(session->consumer->catalog);
	selector_init(&session->selector, &plan->filter,
		      catalog_decoder(session->consumer->catalog));
	if (capture->injections || plan->filter.call_limit)
		capture->selector = &session->selector.calls;
	session->capture = open_capture(session, error);
	if (!session->capture)
		return false;
	for (size_t i = 0; i < plan->target.pid_count; i++)
		capture_add_process(session->capture, plan->target.pids[i]);
	if (session->command && !capture_add_command(session->capture, session->command, error))
		return false;
	if (!capture_arm(session->capture, error))
		return false;
	if (plan->events.point_count && (plan->target.pid_count || capture->scope != SCOPE_THREADS))
		session->late_start = late_start_new(catalog_decoder(session->consumer->catalog),
						     setup->events.scheduling, clock_now(),
						     plan->target.pid_count);
	if (!open_guarded(session, &blocked, error) || !capture_start(session->capture, error))
		return false;
	session->consumer->capture = session->capture;
	if (session->command)
		command_release(session->command);
	return true;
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

static void follow(struct session *session)
{
	SCOPED_BUFFER struct buffer batch = { 0 };

	while (capture_next(session->capture, &batch) && take_batch(session, &batch, false))
		continue;
	capture_stop(session->capture);
	batch.size = 0;
	if (session->late_start)
		take_batch(session, &batch, true);
	timeline_finish(session->consumer->timeline);
}

static void report_pauses(const struct session *session)
{
	u64 paused = capture_time_paused(session->capture);
	const char *trouble = capture_backlog_trouble(session->capture);
	u64 least = trouble || isatty(STDERR_FILENO) ? PAUSES_FOR_A_TERMINAL : PAUSES_FOR_A_LOG;

	if (paused < least || session->plan->quiet_given)
		return;
	fprintf(stderr, "spoor: threads waited %.1f s in all for %s%s\n",
		(double)paused / NS_PER_SECOND,
		trouble ? "the output, as the backlog was full: "
			: "spoor to keep up; trace less with -e, or lose events instead with --when-full=drop",
		trouble ?: "");
}

static void report_partial_counts(const struct session *session)
{
	u64 count = capture_calls_without_start(session->capture);

	if (!session->plan->counting || !session->plan->counts.wall_clock)
		return;
	if (session->info.is_wide || capture_has_targets(session->capture))
		print_message(
			"calls that have not returned are not counted; --duration without -c shows them");
	if (count)
		print_message(
			"the start of %llu call%s was not seen; only the time since tracing began is counted",
			count, count == 1 ? "" : "s");
}

static void report_losses(const struct session *session)
{
	struct loss_totals lost = timeline_losses(session->consumer->timeline);
	const struct warnings *warnings = capture_warnings(session->capture);
	const char *cause = warnings->by_topic[LOSS_CAUSE_TOPIC];

	warnings_print(warnings, "spoor: ");
	if (!lost.events && !lost.results)
		return;
	fprintf(stderr, "spoor: lost %llu event%s", lost.events, lost.events == 1 ? "" : "s");
	if (lost.results)
		fprintf(stderr, " and %llu result%s", lost.results, lost.results == 1 ? "" : "s");
	fprintf(stderr, "%s%s\n", cause ? " " : "", cause ?: "");
}

static int die_of(int number)
{
	sigset_t only;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	kill(getpid(), number);
	return 128 + number;
}

/* Returns a status as wait() gives it. */
static int await_command(struct session *session, int interrupt, bool detached)
{
	struct error error;
	int status = interrupt;

	if (!session->command)
		return status;
	/* Nothing watches for interrupts now. */
	if (!interrupt)
		sigprocmask(SIG_UNBLOCK, session->consumer->interrupts, NULL);
	if (!command_wait(session->command,
			  !session->consumer->limit_reached && !(detached && interrupt), &status))
		return interrupt;
	if (!command_check(session->command, &error))
		report_error(&error);
	return status;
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
	struct error error;

	/* These last lines may find stderr blocked too. */
	if (interrupt)
		interrupt_guard_start(&guard, &options->interrupts, ECHO_TIME, 0);
	if (session->consumer->limit_reached && !(session->plan->text.quiet & QUIET_ATTACH))
		fputs("spoor: System call limit has been reached, detaching tracees\n", stderr);
	*status = await_command(session, interrupt, capture_has_targets(session->capture));
	if (!capture_check_pokes(session->capture, &error))
		report_error(&error);
	report_pauses(session);
	report_partial_counts(session);
	report_losses(session);
	if (watched.bytes_skipped)
		fprintf(stderr,
			"spoor: skipped the last %s of events, which the terminal had not shown yet; -o FILE keeps them all\n",
			size_text(watched.bytes_skipped).text);
	interrupt_guard_stop(&guard);
	for (size_t i = 0; i < options->source_count; i++)
		ok &= !options->sources[i]->failed;
	return ok;
}

int run_session(struct consumer *consumer)
{
	const struct run_plan *plan = consumer->plan;
	struct session session = { plan,
				   consumer,
				   { plan->capture, plan->target.command, plan->events } };
	struct error error;
	int status = 0;

	consumer->info = &session.info;
	consumer->interrupts = &session.setup.capture.interrupts;

	bool ok = start(&session, &error);

	if (!ok) {
		report_error(&error);
		if (session.capture)
			capture_stop(session.capture);
		consumer_close(consumer);
	} else {
		ok = run_to_end(&session, &status);
	}

	command_free(session.command);
	capture_close(session.capture);
	consumer_free(consumer);
	capture_setup_free(&session.setup);
	buffer_free(&session.target);
	late_start_free(session.late_start);
	if (WIFSIGNALED(status))
		return die_of(WTERMSIG(status));
	return WEXITSTATUS(status) ?: !ok;
}
