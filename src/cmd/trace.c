/* spoor trace: prints events live. */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/process/proc.h"
#include "cmd/commands.h"
#include "cmd/options/trace_help.h"
#include "cmd/run/printer.h"
#include "cmd/run/session.h"

struct trace {
	struct consumer consumer;
	struct trace_options *options;
	struct stream stream;
	struct disk_reserve reserve;
	struct call_totals *totals;
	struct proc_status other_process;
};

static void settle_counting(struct trace_options *options)
{
	struct capture_options *capture = &options->capture;

	options->catalog.arguments_unused =
		options->summary == SUMMARY_ONLY && !call_filter_reads_arguments(&options->filter);
	capture->counts_only = options->catalog.arguments_unused && !options->filter.call_limit;
	capture->measures_cpu_time =
		options->summary != SUMMARY_NONE && !options->counts.wall_clock;
	if (options->summary == SUMMARY_ONLY)
		capture->signals = 0;
	options->counts.json = options->format == FORMAT_JSON;
}

/* Works out what follows from the options together. */
static void settle_options(struct trace_options *options)
{
	struct capture_options *capture = &options->capture;
	struct strace_text_options *text = &options->text;
	bool wide = capture->scope != SCOPE_THREADS || capture->cgroup;

	settle_counting(options);
	capture->leaves_terminal_to_command =
		options->output && options->interruptible == INTERRUPT_DEFAULT;
	capture->hides_times = options->format == FORMAT_STRACE && text->clock == CLOCK_NOT_SHOWN &&
			       !text->relative_time.shown && !text->duration.shown &&
			       options->summary == SUMMARY_NONE && !options->spans.pair_count;
	text->file_prefix = options->output_separately ? options->output : NULL;
	text->always_pids |= !text->file_prefix &&
			     (wide || (options->output &&
				       (capture->follow == FOLLOW_ALL || options->pid_count > 1)));
	if (wide || (!options->quiet_given && options->output && !options->pid_count))
		text->quiet |= QUIET_ATTACH | QUIET_PERSONALITY;
	text->always_pids |= text->style.inner_ids;
	add_real_paths(options);
}

static const char *comm_of(void *context, int pid)
{
	struct trace *trace = context;
	const struct thread *thread = timeline_thread(trace->consumer.timeline, pid);

	if (thread)
		return thread->comm;
	return proc_status(pid, &trace->other_process) ? trace->other_process.comm : NULL;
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

static struct sink *open_output(struct consumer *consumer, const struct trace_info *info,
				struct error *error)
{
	struct trace *trace = container_of(consumer, struct trace, consumer);
	struct trace_options *options = trace->options;
	const char *prefix = options->text.file_prefix;

	if (prefix && !check_folder_of(prefix, error))
		return NULL;
	if (!stream_open(&trace->stream, prefix ? NULL : options->output, options->text.append,
			 error))
		return NULL;
	stream_leave_reserve(&trace->stream, &trace->reserve);
	consumer->writes_to_stderr = !options->output;
	options->text.style.comm_of = options->comms ? comm_of : NULL;
	options->text.style.context = trace;

	struct sink *sink =
		printer_new(options, info, &trace->stream, !prefix && isatty(trace->stream.fd));

	if (options->summary == SUMMARY_NONE)
		return sink;
	trace->totals = allocate(CALL_TOTALS_COUNT, sizeof(*trace->totals));
	return call_counter_new(trace->totals, options->counts.wall_clock,
				options->summary == SUMMARY_ONLY, sink);
}

static void add_counts(struct trace *trace)
{
	unsigned int statuses = trace->options->filter.statuses;

	capture_add_totals(trace->consumer.capture, trace->totals);
	for (u32 i = 0; i < CALL_TOTALS_COUNT; i++) {
		if (!(statuses & (i % 2 ? STATUS_FAILED : STATUS_SUCCESSFUL)))
			trace->totals[i].calls = trace->totals[i].time = 0;
	}
	add_count_table(&trace->stream.buffer, trace->totals, &trace->options->counts,
			trace->consumer.decoder);
}

static bool close_output(struct consumer *consumer, struct error *error)
{
	struct trace *trace = container_of(consumer, struct trace, consumer);

	if (consumer->capture && trace->totals)
		add_counts(trace);
	free(trace->totals);
	return stream_close(&trace->stream, error);
}

int run_trace(int argc, char **argv)
{
	struct trace_options *options = trace_options_new();
	struct trace trace = { { open_output, .close = close_output }, options };
	struct error error;
	struct parser parser = { "spoor", trace_help, &error, .in_order = true };
	struct grammar grammars[] = { trace_grammar(options),
				      stack_grammar(&options->stacks, "k") };
	bool ok = parse_options(&parser, grammars, ARRAY_SIZE(grammars), argc, argv);
	int status = 0;

	options->command.argv = parser.operands;
	if (!ok || (!parser.done && !trace_options_check(options, &error))) {
		status = report_error(&error);
	} else if (!parser.done) {
		settle_options(options);
		status = run_session(options, &trace.consumer);
	}
	trace_options_free(options);
	return status;
}
