/* spoor record: writes the live stream to a trace.data. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/disk_reserve.h"
#include "base/memory.h"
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

static const char usage[] =
	"usage: spoor record [OPTIONS] {[--] COMMAND... | -p PID... | --cgroup PATH | --all}\n"
	"\n"
	"  spoor record make                      it and its children, into trace.data\n"
	"  spoor record -p 1234                   a running process, until Ctrl-C\n"
	"  spoor record -e 'tcp:*' -e %net curl localhost\n"
	"  spoor record -g -e 'uprobe:libc:malloc bytes' seq 5\n"
	"  spoor record -e cpu-clock -F 997 -g ./app\n";

static const char epilogue[] =
	"Then see 'spoor summary', 'spoor report', 'spoor script' and 'spoor export'.\n";

struct recorder {
	struct consumer consumer;
	struct sink sink;
	const char *path;
	char *chosen_path;
	struct timespec start;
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

static struct sink *open_recording(struct consumer *consumer, struct error *error)
{
	struct recorder *recorder = container_of(consumer, struct recorder, consumer);

	if (!is_piped(recorder) && !create_file(recorder, error))
		return NULL;
	recorder->call_settings = call_settings_of(&consumer->plan->catalog);
	recorder->writer = trace_writer_new(recorder->fd, consumer->info, recorder->call_settings);
	recorder->sink = (struct sink){ ignore_event, .finish = finish_sink };
	status_line_init(&recorder->status, !consumer->plan->quiet);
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
	return !totals.error_code;
}

static bool close_recording(struct consumer *consumer, struct error *error)
{
	struct recorder *recorder = container_of(consumer, struct recorder, consumer);
	struct trace_totals totals = trace_writer_finish(recorder->writer);
	int code = totals.error_code ?: close(recorder->fd) ? errno : 0;

	status_line_clear(&recorder->status);
	buffer_free(&recorder->checkpoint);
	free(recorder->call_settings);
	if (code == EPIPE)
		return true;
	if (code)
		return FAIL(
			error,
			"cannot write to '%s': %s, so recording stopped; what was written can be read. Make room, or record elsewhere with -o",
			recorder->path, write_error_text(code));
	if (!consumer->plan->quiet && !is_piped(recorder))
		fprintf(stderr, "spoor: recorded %llu event%s in %s (%s)\n", totals.events,
			totals.events == 1 ? "" : "s", recorder->path,
			size_text(totals.bytes).text);
	return true;
}

static bool settle(struct run_plan *plan, struct error *error)
{
	if (plan->filter.statuses != STATUS_ANY || plan->filter.by_descriptor)
		return FAIL(
			error,
			"-e status= and -e trace-fds= choose among recorded calls; give them to 'spoor report'");
	plan->output.path = plan->output.path ?: "trace.data";
	plan->quiet_given |= plan->quiet;
	plan->capture.marks_foreign_pids = true;
	plan->catalog.details = DETAIL_ALL;
	plan->events.is_recorded = true;
	if (!plan->events.named)
		plan->events.all_by_default = plan->events.sets_marker = true;
	return settle_live(plan, error) &&
	       (strcmp(plan->output.path, "-") != 0 || !isatty(STDOUT_FILENO) ||
		FAIL(error, "a recording is not for a terminal; pipe it, or give -o a file"));
}

static int run(const struct run_plan *plan)
{
	struct recorder recorder = { { plan, open_recording, close_recording, take_records },
				     .path = plan->output.path };

	clock_gettime(CLOCK_REALTIME, &recorder.start);

	/* The command's output goes to stderr then, or it would end up in the recording. */
	if (is_piped(&recorder)) {
		recorder.fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		dup2(STDERR_FILENO, STDOUT_FILENO);
	}

	int status = run_session(&recorder.consumer);

	free(recorder.chosen_path);
	return status;
}

const struct subcommand record_subcommand = { "record", RECORD,		  usage,
					      epilogue, .settle = settle, run };
