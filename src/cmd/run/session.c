#include "cmd/run/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/bpf/btf_reader.h"
#include "capture/bpf/faults.h"
#include "capture/bpf/scheduling.h"
#include "capture/clock.h"
#include "capture/network_names.h"
#include "capture/process/inner_ids.h"
#include "cmd/commands.h"
#include "cmd/run/backend_choice.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/notices.h"
#include "cmd/run/output_watch.h"
#include "cmd/run/status_line.h"
#include "cmd/sources/sources.h"

#define OPENING_PATIENCE NS_PER_SECOND
#define ECHO_TIME (300 * NS_PER_MS)

/* Pauses that are worth a line. Scripts take one on stderr for trouble, so a log needs more. */
#define PAUSES_FOR_A_TERMINAL (200 * NS_PER_MS)
#define PAUSES_FOR_A_LOG (10 * NS_PER_SECOND)

struct session {
	struct trace_options *options;
	struct consumer *consumer;
	struct command *command;
	struct catalog *catalog;
	struct capture *capture;
	struct sink *sink;
	struct trace_info info;
	struct utsname machine;
	struct buffer target;
	bool limit_reached;
};

static void settle_options(struct trace_options *options)
{
	struct capture_options *capture = &options->capture;

	if (capture->cgroup)
		capture->scope = SCOPE_CGROUP;
	if (options->pid_count && capture->follow == FOLLOW_NOTHING)
		capture->follow = FOLLOW_THREADS;
	options->events.marks |= !options->events.named;
	capture->marks_foreign_pids |= options->comms;
	capture->notify = give_notice;
	capture->shortest_call = options->filter.shortest_call;
	options->catalog.paths |=
		options->text.style.paths || options->catalog.details || options->filter.path_count;
	options->catalog.whole_data = !number_set_is_empty(&options->text.dumped_reads) ||
				      !number_set_is_empty(&options->text.dumped_writes);
	options->catalog.inputs_searched = call_filter_reads_arguments(&options->filter);
}

static void add_plain_sources(struct trace_options *options)
{
	struct capture_options *capture = &options->capture;

	if (!options->catalog.arguments_unused &&
	    call_set_has_any(&options->catalog.traced, 0, CALL_SLOTS))
		APPEND(capture->sources, capture->source_count, network_names_new());
	if (capture->scope != SCOPE_THREADS)
		APPEND(capture->sources, capture->source_count, inner_id_source_new());
}

/* These come last, and are dropped if ptrace has to stand in. */
static void add_kernel_sources(struct trace_options *options)
{
	struct capture_options *capture = &options->capture;

	if (options->events.scheduling)
		APPEND(capture->sources, capture->source_count, scheduling_source_new());
	if (options->events.faults)
		APPEND(capture->sources, capture->source_count, fault_source_new());
}

static struct capture *open_capture(struct trace_options *options, struct error *error)
{
	struct capture_options *capture = &options->capture;
	struct event_options named = options->events;
	size_t source_count = capture->source_count;
	struct obstacle obstacle = { 0 };

	add_default_events(options);
	add_kernel_sources(options);

	struct capture *opened = capture_open(capture, &obstacle, error);

	if (opened || !obstacle.cause)
		return opened;
	options->events = named;
	while (capture->source_count > source_count) {
		struct source *source = capture->sources[--capture->source_count];

		source->free(source);
	}
	return fall_back_to_ptrace(options, obstacle, error)
		       ? capture_open(capture, &obstacle, error)
		       : NULL;
}

/* Returns those to block. The command has been forked, and keeps the state that spoor was given. */
static sigset_t choose_signals(struct trace_options *options)
{
	static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t blocked;

	sigemptyset(&blocked);
	sigemptyset(&options->capture.interrupts);
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++) {
		struct sigaction inherited;

		/*
		 * As under nohup. A shell's & ignores SIGINT too, but scripts stop tracers with it.
		 */
		sigaction(interrupts[i], NULL, &inherited);
		if (inherited.sa_handler == SIG_IGN && interrupts[i] == SIGHUP)
			continue;
		sigaddset(&blocked, interrupts[i]);
		if (options->interruptible < INTERRUPT_NEVER)
			sigaddset(&options->capture.interrupts, interrupts[i]);
	}
	if (options->interruptible == INTERRUPT_NOR_SUSPEND)
		sigaddset(&blocked, SIGTSTP);
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	signal(SIGCHLD, SIG_DFL);
	return blocked;
}

static void describe_target(struct buffer *text, const struct trace_options *options)
{
	if (options->capture.scope == SCOPE_ALL)
		buffer_add_text(text, " --all");
	if (options->capture.cgroup)
		buffer_printf(text, " --cgroup %s", options->capture.cgroup);
	for (size_t i = 0; i < options->pid_count; i++)
		buffer_printf(text, " -p %d", options->pids[i]);
	for (char **word = options->command.argv; word && *word; word++)
		buffer_printf(text, " %s", *word);
}

static void describe(struct session *session)
{
	const struct trace_options *options = session->options;

	uname(&session->machine);
	describe_target(&session->target, options);
	session->info = (struct trace_info){
		.realtime_offset = clock_realtime_offset(),
		.until = UINT64_MAX,
		.target = buffer_text(&session->target) + !!session->target.size,
		.host = session->machine.nodename,
		.kernel = session->machine.release,
		.abi = ABI_NATIVE,
		.has_calls = call_set_has_any(&options->catalog.traced, 0, URING_FIRST_SLOT),
		.has_all_calls = catalog_decoder(session->catalog)->sees_all_calls &&
				 !options->filter.shortest_call,
		.has_scheduling = options->events.scheduling,
		.has_faults = options->events.faults,
	};
}

static bool open_consumer(struct session *session, struct error *error)
{
	struct trace_options *options = session->options;
	struct consumer *consumer = session->consumer;

	describe(session);
	consumer->decoder = catalog_decoder(session->catalog);
	session->sink = consumer->open(consumer, &session->info, error);
	if (!session->sink)
		return false;
	notices_init(consumer->writes_to_stderr);
	session->sink = call_filter_new(&options->filter, &session->limit_reached, session->sink);

	struct sink *spans = consumer->take_records
				     ? session->sink
				     : spans_new(&options->spans, session->sink, error);

	if (!spans)
		return false;
	session->sink = spans;
	consumer->timeline =
		timeline_new(consumer->decoder, options->events.scheduling, session->sink);
	return true;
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
	interrupt_guard_start(&guard, &session->options->capture.interrupts, 0,
			      session->command ? 0 : OPENING_PATIENCE);

	bool ok = open_consumer(session, error);

	interrupt_guard_stop(&guard);
	return ok;
}

static bool start(struct session *session, struct error *error)
{
	struct trace_options *options = session->options;

	settle_options(options);
	if (!descriptors_provide(error) || !choose_backend(options, error))
		return false;
	add_plain_sources(options);
	if (!add_point_sources(options, error) || !add_mark_source(options, error) ||
	    !add_stack_source(options, error))
		return false;

	if (options->command.argv &&
	    !(session->command = command_prepare(&options->command, error)))
		return false;

	sigset_t blocked = choose_signals(options);

	if (options->capture.backend == BACKEND_BPF)
		options->capture.btf = btf_reader_new();
	options->catalog.on_arm64 = MACHINE_ARM64;
	session->catalog = catalog_new(&options->catalog);
	options->capture.program = catalog_program(session->catalog);
	session->capture = open_capture(options, error);
	if (!session->capture)
		return false;
	for (size_t i = 0; i < options->pid_count; i++) {
		if (!capture_add_process(session->capture, options->pids[i], error))
			return false;
	}
	if (session->command && !capture_add_command(session->capture, session->command, error))
		return false;
	if (!capture_arm(session->capture, error) || !open_guarded(session, &blocked, error) ||
	    !capture_start(session->capture, error))
		return false;
	session->consumer->capture = session->capture;
	if (session->command)
		command_release(session->command);
	return true;
}

static bool take_batch(struct session *session, const struct buffer *batch)
{
	struct consumer *consumer = session->consumer;

	if (consumer->take_records)
		return consumer->take_records(consumer, batch);
	timeline_add(consumer->timeline, batch->bytes, batch->size);
	return session->sink->flush(session->sink);
}

static void watch_output(const struct session *session)
{
	const struct trace_options *options = session->options;
	struct output_watch_options watch = {
		options->capture.interrupts,
		options->quiet_given,
		.skips_rest = session->consumer->writes_to_stderr && isatty(STDERR_FILENO) &&
			      options->summary == SUMMARY_NONE,
	};

	output_watch_start(session->capture, &watch);
}

static void follow(struct session *session)
{
	struct buffer batch = { 0 };

	while (capture_next(session->capture, &batch) && take_batch(session, &batch))
		continue;
	buffer_free(&batch);
	capture_stop(session->capture);
	timeline_finish(session->consumer->timeline);
}

static void report_pauses(const struct session *session)
{
	u64 paused = capture_time_paused(session->capture);
	const char *trouble = capture_backlog_trouble(session->capture);
	u64 least = trouble || isatty(STDERR_FILENO) ? PAUSES_FOR_A_TERMINAL : PAUSES_FOR_A_LOG;

	if (paused < least || session->options->quiet_given)
		return;
	fprintf(stderr, "spoor: threads waited %.1f s in all for %s%s\n",
		(double)paused / NS_PER_SECOND,
		trouble ? "the output, as the backlog was full: "
			: "spoor to keep up; trace less with -e, or lose events instead with --when-full=drop",
		trouble ?: "");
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
		sigprocmask(SIG_UNBLOCK, &session->options->capture.interrupts, NULL);
	if (!command_wait(session->command, !detached || !(interrupt || session->limit_reached),
			  &status))
		return interrupt;
	if (!command_check(session->command, &error))
		report_error(&error);
	return status;
}

/* Returns false if the output is incomplete. `status` is as wait() gives it. */
static bool run_to_end(struct session *session, int *status)
{
	const struct trace_options *options = session->options;

	watch_output(session);
	follow(session);

	bool ok = close_consumer(session->consumer, session->sink);
	struct output_watch_result watched = output_watch_stop();
	int interrupt = watched.signal ?: capture_interrupts(session->capture).signal;
	struct interrupt_guard guard = { 0 };

	/* These last lines may find stderr blocked too. */
	if (interrupt)
		interrupt_guard_start(&guard, &options->capture.interrupts, ECHO_TIME, 0);
	if (session->limit_reached && !(options->text.quiet & QUIET_ATTACH))
		fputs("spoor: System call limit has been reached, detaching tracees\n", stderr);
	*status = await_command(session, interrupt, capture_has_targets(session->capture));
	report_pauses(session);
	report_losses(session);
	if (watched.bytes_skipped)
		fprintf(stderr,
			"spoor: skipped the last %s of events, which the terminal had not shown yet; -o FILE keeps them all\n",
			size_text(watched.bytes_skipped).text);
	interrupt_guard_stop(&guard);
	for (size_t i = 0; i < options->capture.source_count; i++)
		ok &= !options->capture.sources[i]->failed;
	return ok;
}

int run_session(struct trace_options *options, struct consumer *consumer)
{
	struct session session = { options, consumer };
	struct error error;
	int status = 0;
	bool ok = start(&session, &error);

	if (!ok) {
		report_error(&error);
		if (session.capture)
			capture_stop(session.capture);
		close_consumer(consumer, session.sink);
	} else {
		ok = run_to_end(&session, &status);
	}

	command_free(session.command);
	capture_close(session.capture);
	timeline_free(consumer->timeline);
	catalog_free(session.catalog);
	buffer_free(&session.target);
	if (WIFSIGNALED(status))
		return die_of(WTERMSIG(status));
	return WEXITSTATUS(status) ?: !ok;
}
