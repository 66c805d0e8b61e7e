/* spoor record: writes the live stream to a trace.data. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/disk_reserve.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/private_file.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "cmd/commands.h"
#include "cmd/run/call_settings.h"
#include "cmd/run/session.h"
#include "cmd/run/status_line.h"
#include "file/trace_writer.h"

/* With the delays before it, a sudden end costs well under a second of events. */
#define FLUSH_INTERVAL (400 * NS_PER_MS)

static const char help[] =
	"usage: spoor record [OPTIONS] {[--] COMMAND... | -p PID... | --cgroup PATH | --all}\n"
	"\n"
	"  spoor record make                      it and its children, into trace.data\n"
	"  spoor record -p 1234                   a running process, until Ctrl-C\n"
	"  spoor record -e 'tcp:*' -e %net curl localhost\n"
	"  spoor record -g -e 'uprobe:libc:malloc bytes' seq 5\n"
	"  spoor record -e cpu-clock -F 997 -g ./app\n"
	"\n"
	"Then see 'spoor summary', 'spoor report', 'spoor script' and 'spoor export'.\n"
	"\n"
	"Events: without -e, all system calls, io_uring operations, marks, scheduling and faults\n"
	"  -e EVENT,...      calls as in strace, uring, marks, sched, faults, cpu-clock,\n"
	"                    SYSTEM:TRACEPOINT, uprobe:BINARY:SPEC, kprobe:SPEC, sdt_PROVIDER:NAME\n"
	"  --filter EXPR     for the tracepoints or probes of the last -e\n"
	"  -F HZ             samples a second of cpu-clock\n"
	"  -g, --call-graph=dwarf[,SIZE]|fp   backtraces\n"
	"  --inline, --stack-trace=source     with inlined functions, and file:line\n"
	"  --duration MS     only calls that take at least this long\n"
	"  -s N              keep N bytes of a string (32);  -v  abbreviate nothing else\n"
	"Target\n"
	"  -p PID            a process, with its threads and children; may be repeated\n"
	"  --cgroup PATH     everything in a cgroup;  -a, --all  everything\n"
	"  -E NAME[=VALUE]   change the command's environment;  --user USER  run it as USER\n"
	"Output\n"
	"  -o FILE           the recording (trace.data); - for standard output\n"
	"  -q                no progress and no closing line\n"
	"  --capture-limit, --ring-size, --when-full, --backend, --seccomp-bpf   as in 'spoor --help'\n";

struct recorder {
	struct consumer consumer;
	struct sink sink;
	struct trace_options *options;
	const char *path;
	char *chosen_path;
	struct timespec start;
	bool quiet;
	int fd;
	char *call_settings;
	struct trace_writer *writer;
	struct buffer checkpoint;
	struct status_line status;
	u64 flushed;
};

static bool is_piped(const struct recorder *recorder)
{
	return !strcmp(recorder->path, "-");
}

/* The timeline runs only for its checkpoints and its count of losses. */
static void ignore_event(struct sink *sink, const struct event *event)
{
}

static bool finish_sink(struct sink *sink, struct error *error)
{
	return true;
}

static bool create_file(struct recorder *recorder, struct error *error)
{
	const char *wanted = recorder->path;

	recorder->fd = private_file_create(wanted, recorder->start, &recorder->chosen_path, error);
	recorder->path = recorder->chosen_path;
	if (recorder->fd >= 0 && strcmp(recorder->path, wanted) != 0)
		fprintf(stderr, "spoor: another run is using %s, so this one records to %s\n",
			wanted, recorder->path);
	return recorder->fd >= 0;
}

static struct sink *open_recording(struct consumer *consumer, const struct trace_info *info,
				   struct error *error)
{
	struct recorder *recorder = container_of(consumer, struct recorder, consumer);

	if (!is_piped(recorder) && !create_file(recorder, error))
		return NULL;
	recorder->call_settings = call_settings_of(&recorder->options->catalog);
	recorder->writer = trace_writer_new(recorder->fd, info, recorder->call_settings);
	recorder->sink = (struct sink){ ignore_event, .finish = finish_sink };
	status_line_init(&recorder->status, !recorder->quiet);
	return &recorder->sink;
}

static bool take_records(struct consumer *consumer, const struct buffer *batch)
{
	struct recorder *recorder = container_of(consumer, struct recorder, consumer);
	u64 now = clock_now();

	trace_writer_add(recorder->writer, batch->bytes, batch->size);
	timeline_add(consumer->timeline, batch->bytes, batch->size);
	if (trace_writer_wants_checkpoint(recorder->writer)) {
		recorder->checkpoint.size = 0;
		timeline_add_checkpoint(consumer->timeline, &recorder->checkpoint);
		trace_writer_add_checkpoint(recorder->writer, &recorder->checkpoint);
	}
	if (now - recorder->flushed >= FLUSH_INTERVAL) {
		trace_writer_flush(recorder->writer);
		recorder->flushed = now;
	}

	struct trace_totals totals = trace_writer_totals(recorder->writer);

	status_line_show(&recorder->status, "recording: %llu events, %s, %llu lost", totals.events,
			 size_text(totals.bytes).text, timeline_losses(consumer->timeline).events);
	return !totals.fault;
}

static bool close_recording(struct consumer *consumer, struct error *error)
{
	struct recorder *recorder = container_of(consumer, struct recorder, consumer);
	struct trace_totals totals = trace_writer_finish(recorder->writer);
	int fault = totals.fault ?: close(recorder->fd) ? errno : 0;

	status_line_clear(&recorder->status);
	buffer_free(&recorder->checkpoint);
	free(recorder->call_settings);
	if (fault == EPIPE)
		return true;
	if (fault)
		return FAIL(
			error,
			"cannot write to '%s': %s, so recording stopped; what was written can be read. Make room, or record elsewhere with -o",
			recorder->path, write_error_text(fault));
	if (!recorder->quiet && !is_piped(recorder))
		fprintf(stderr, "spoor: recorded %llu event%s in %s (%s)\n", totals.events,
			totals.events == 1 ? "" : "s", recorder->path,
			size_text(totals.bytes).text);
	return true;
}

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct recorder *recorder = context;

	if (option == 'o')
		return (recorder->path = value);
	return recorder->quiet = recorder->options->quiet_given = true;
}

/* The command's output goes to stderr then, or it would end up in the recording. */
static bool take_stdout(struct recorder *recorder, struct error *error)
{
	if (isatty(STDOUT_FILENO))
		return FAIL(error, "a recording is not for a terminal; pipe it, or give -o a file");
	recorder->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return true;
}

static void settle_options(struct trace_options *options)
{
	options->capture.follow = FOLLOW_ALL;
	options->capture.marks_foreign_pids = true;
	options->catalog.paths = true;
	options->catalog.details = DETAIL_ALL;
	if (!options->events.named)
		options->events.all_by_default = options->events.sets_marker = true;
}

static bool check_options(struct recorder *recorder, struct error *error)
{
	const struct trace_options *options = recorder->options;

	if (options->filter.statuses != STATUS_ANY || options->filter.by_descriptor)
		return FAIL(
			error,
			"-e status= and -e trace-fds= choose among recorded calls; give them to 'spoor report'");
	return trace_options_check(options, error) &&
	       (!is_piped(recorder) || take_stdout(recorder, error));
}

int run_record(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "quiet", no_argument, NULL, 'q' },
		{ NULL },
	};
	struct trace_options *options = trace_options_new();
	struct recorder recorder = { { open_recording, take_records, close_recording },
				     .options = options,
				     .path = "trace.data" };
	struct error error;
	struct parser parser = { "spoor record", help, &error, .in_order = true };
	struct grammar grammars[] = {
		{ "o:q", long_options, NULL, take_option, &recorder },
		stack_grammar(&options->stacks, "g"),
		target_grammar(options),
	};
	bool ok = parse_options(&parser, grammars, ARRAY_SIZE(grammars), argc, argv);
	int status = 0;

	clock_gettime(CLOCK_REALTIME, &recorder.start);
	options->command.argv = parser.operands;
	if (!ok || (!parser.done && !check_options(&recorder, &error))) {
		status = report_error(&error);
	} else if (!parser.done) {
		settle_options(options);
		status = run_session(options, &recorder.consumer);
	}
	free(recorder.chosen_path);
	trace_options_free(options);
	return status;
}
