/* spoor trace: wires capture to an output, live. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/clock.h"
#include "capture/proc.h"
#include "cmd/commands.h"
#include "cmd/trace_options.h"
#include "event/timeline.h"
#include "output/json.h"

struct trace {
	struct trace_options *options;
	struct command *command;
	struct catalog *catalog;
	struct capture *capture;
	struct timeline *timeline;
	struct sink *sink;
	struct stream stream;
	bool stream_is_open;
	bool limit_reached;
	struct call_totals *totals;
	struct proc_status other_process;
};

/* A call names a file either as the user did, or through a descriptor, by its real path. */
static void add_real_paths(struct trace_options *options)
{
	struct call_filter_options *filter = &options->filter;

	for (size_t i = 0, given = filter->path_count; i < given; i++) {
		char *real = realpath(filter->paths[i], NULL);

		if (!real || !strcmp(real, filter->paths[i])) {
			free(real);
			continue;
		}
		if (!(options->text.quiet & QUIET_PATH_RESOLUTION)) {
			struct error notice;

			error_set(&notice, "Requested path \"%s\" resolved into \"%s\"",
				  filter->paths[i], real);
			report_error(&notice);
		}
		APPEND(filter->paths, filter->path_count, real);
	}
}

/* Works out what follows from the options together. */
static void settle_options(struct trace_options *options)
{
	struct capture_options *capture = &options->capture;
	struct strace_text_options *text = &options->text;
	bool reads_arguments = call_filter_reads_arguments(&options->filter);

	if (capture->cgroup)
		capture->scope = SCOPE_CGROUP;
	if (options->pid_count && capture->follow == FOLLOW_NOTHING)
		capture->follow = FOLLOW_THREADS;
	capture->marks_foreign_pids = options->comms;
	capture->shortest_call = options->filter.shortest_call;
	capture->counts_only =
		options->summary == SUMMARY_ONLY && !reads_arguments && !options->filter.call_limit;
	capture->measures_cpu_time =
		options->summary != SUMMARY_NONE && !options->counts.wall_clock;
	if (options->summary == SUMMARY_ONLY)
		capture->signals = 0;
	capture->leaves_terminal_to_command =
		options->output && options->interruptible == INTERRUPT_DEFAULT;

	options->catalog.paths =
		text->style.paths || options->catalog.details || options->filter.path_count;
	options->catalog.whole_data = !number_set_is_empty(&text->dumped_reads) ||
				      !number_set_is_empty(&text->dumped_writes);
	options->catalog.arguments_unused = options->summary == SUMMARY_ONLY && !reads_arguments;
	options->catalog.inputs_searched = reads_arguments;
	options->counts.json = options->json;

	text->signals = capture->signals;
	text->realtime_offset = clock_realtime_offset();
	text->file_prefix = options->output_separately ? options->output : NULL;
	text->always_pids |=
		!text->file_prefix &&
		(capture->scope != SCOPE_THREADS ||
		 (options->output && (capture->follow == FOLLOW_ALL || options->pid_count > 1)));
	if (capture->scope != SCOPE_THREADS ||
	    (!options->quiet_given && options->output && !options->pid_count))
		text->quiet |= QUIET_ATTACH | QUIET_PERSONALITY;
	add_real_paths(options);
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

		/* As under nohup. A shell's & ignores SIGINT too, but scripts stop tracers with it.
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

static const char *comm_of(void *context, int pid)
{
	struct trace *trace = context;
	const struct thread *thread = timeline_thread(trace->timeline, pid);

	if (thread)
		return thread->comm;
	return proc_status(pid, &trace->other_process) ? trace->other_process.comm : NULL;
}

static bool wants_colour(const struct trace *trace)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (trace->options->colour != COLOUR_AUTO)
		return trace->options->colour == COLOUR_ALWAYS;
	return !trace->options->text.file_prefix && isatty(trace->stream.fd) &&
	       !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

static bool check_folder_of(const char *prefix, struct error *error)
{
	char *copy = format_string("%s", prefix);
	bool ok = !access(*prefix && prefix[strlen(prefix) - 1] == '/' ? prefix : dirname(copy),
			  W_OK | X_OK) ||
		  FAIL(error, "cannot write to '%s.PID': %s; give -o a place that you can write",
		       prefix, strerror(errno));

	free(copy);
	return ok;
}

static bool open_output(struct trace *trace, struct error *error)
{
	struct trace_options *options = trace->options;
	const char *prefix = options->text.file_prefix;

	if (prefix && !check_folder_of(prefix, error))
		return false;
	trace->stream_is_open = stream_open(&trace->stream, prefix ? NULL : options->output,
					    options->text.append, error);
	if (!trace->stream_is_open)
		return false;

	options->text.style.colour = wants_colour(trace);
	options->text.style.comm_of = options->comms ? comm_of : NULL;
	options->text.style.context = trace;
	if (options->json)
		trace->sink = json_new(&trace->stream,
				       options->text.style.paths || options->catalog.details);
	else
		trace->sink = strace_text_new(&options->text, &trace->stream);
	if (options->summary != SUMMARY_NONE) {
		trace->totals = allocate(CALL_TOTALS_COUNT, sizeof(*trace->totals));
		trace->sink = call_counter_new(trace->totals, options->counts.wall_clock,
					       options->summary == SUMMARY_ONLY, trace->sink);
	}
	trace->sink = call_filter_new(&options->filter, &trace->limit_reached, trace->sink);
	trace->timeline = timeline_new(catalog_decoder(trace->catalog), trace->sink);
	return true;
}

static bool start(struct trace *trace, struct error *error)
{
	struct trace_options *options = trace->options;

	if (options->command.argv && !(trace->command = command_prepare(&options->command, error)))
		return false;

	sigset_t blocked = choose_signals(options);

	trace->catalog = catalog_new(&options->catalog);
	options->capture.program = catalog_program(trace->catalog);
	trace->capture = capture_open(&options->capture, error);
	if (!trace->capture)
		return false;
	for (size_t i = 0; i < options->pid_count; i++) {
		if (!capture_add_process(trace->capture, options->pids[i], error))
			return false;
	}
	if (trace->command && !capture_add_command(trace->capture, trace->command, error))
		return false;
	/* Opened last, so that a run that cannot start leaves an old trace whole. */
	if (!open_output(trace, error))
		return false;
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	if (!capture_start(trace->capture, error))
		return false;
	if (trace->command)
		command_release(trace->command);
	return true;
}

static void follow(struct trace *trace)
{
	struct buffer batch = { 0 };

	while (capture_next(trace->capture, &batch)) {
		timeline_add(trace->timeline, batch.bytes, batch.size);
		if (!trace->sink->flush(trace->sink))
			break;
	}
	buffer_free(&batch);
	capture_stop(trace->capture);
	timeline_finish(trace->timeline);
}

static void add_counts(struct trace *trace)
{
	unsigned int statuses = trace->options->filter.statuses;

	capture_add_totals(trace->capture, trace->totals);
	for (u32 i = 0; i < CALL_TOTALS_COUNT; i++) {
		if (!(statuses & (i % 2 ? STATUS_FAILED : STATUS_SUCCESSFUL)))
			trace->totals[i].calls = trace->totals[i].time = 0;
	}
	add_count_table(&trace->stream.buffer, trace->totals, &trace->options->counts,
			catalog_decoder(trace->catalog));
}

static bool close_output(struct trace *trace, bool traced)
{
	struct error error;
	bool ok = !trace->sink || trace->sink->finish(trace->sink, &error);

	if (traced && trace->totals)
		add_counts(trace);
	if (trace->stream_is_open && !stream_close(&trace->stream, &error))
		ok = false;
	if (!ok)
		report_error(&error);
	return ok;
}

static void report_losses(const struct trace *trace)
{
	struct loss_totals lost = timeline_losses(trace->timeline);
	struct error error;

	if (!capture_check(trace->capture, &error))
		report_error(&error);
	if (!lost.events && !lost.results)
		return;
	fprintf(stderr, "spoor: lost %llu event%s", lost.events, lost.events == 1 ? "" : "s");
	if (lost.results)
		fprintf(stderr, " and %llu result%s", lost.results, lost.results == 1 ? "" : "s");
	fputs(" to a full ring; raise --ring-size, or trace less with -e\n", stderr);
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
static int await_command(struct trace *trace, int interrupt, bool detached)
{
	struct error error;
	int status = interrupt;

	if (!trace->command)
		return status;
	/* Nothing watches for interrupts now. */
	if (!interrupt)
		sigprocmask(SIG_UNBLOCK, &trace->options->capture.interrupts, NULL);
	if (!command_wait(trace->command, !detached || !(interrupt || trace->limit_reached),
			  &status))
		return interrupt;
	if (!command_check(trace->command, &error))
		report_error(&error);
	return status;
}

int run_trace(int argc, char **argv)
{
	struct trace_options *options = allocate(1, sizeof(*options));
	struct trace trace = { options };
	struct error error;
	int status = 0;
	bool ok = trace_options_parse(options, argc, argv, &error);

	if (ok && !options->done) {
		settle_options(options);
		ok = start(&trace, &error);
	}
	if (!ok) {
		report_error(&error);
		close_output(&trace, false);
	} else if (!options->done) {
		follow(&trace);
		ok = close_output(&trace, true);
		if (trace.limit_reached && !(options->text.quiet & QUIET_ATTACH))
			fputs("spoor: System call limit has been reached, detaching tracees\n",
			      stderr);
		status = await_command(&trace, capture_interrupt(trace.capture),
				       capture_has_targets(trace.capture));
		report_losses(&trace);
	}

	command_free(trace.command);
	capture_close(trace.capture);
	timeline_free(trace.timeline);
	catalog_free(trace.catalog);
	free(trace.totals);
	trace_options_free(options);
	free(options);
	if (WIFSIGNALED(status))
		return die_of(WTERMSIG(status));
	return WEXITSTATUS(status) ?: !ok;
}
