/* spoor report: prints a recording's events. */
#include <unistd.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/run/printer.h"
#include "cmd/run/reading.h"

static const char help[] =
	"usage: spoor report [-i FILE] [--format=timed|strace|perf|json] [FILTERS]\n"
	"\n"
	"  spoor report                           one line an event, with its time and duration\n"
	"  spoor report --duration 10 --sched     slow calls: how long they slept, and who woke them\n"
	"  spoor report -Z -e %file --comm cc1    the files that one program did not find\n"
	"  spoor report --format=strace -y -T     as live tracing would have shown it\n"
	"\n" READING_HELP "Output\n"
	"  --sched, --faults add scheduling, or page faults\n"
	"  --format=FORMAT   timed (the default), strace, perf or json;  --json\n"
	"  -y, -yy           paths of descriptors; details of sockets and devices\n"
	"  -s N, -v, -x, -X, -t, -T, -r, -n, -N, -Y, --inner-pids   as in 'spoor --help'\n"
	"  --no-pager        do not use $PAGER on a terminal\n";

struct report {
	struct consumer consumer;
	struct reading_options reading;
	struct stream stream;
	bool unpaged;
};

static const char *comm_of(void *context, int pid)
{
	const struct thread *thread =
		timeline_thread(((struct report *)context)->consumer.timeline, pid);

	return thread ? thread->comm : NULL;
}

static struct sink *open_output(struct consumer *consumer, const struct trace_info *info,
				struct error *error)
{
	struct report *report = container_of(consumer, struct report, consumer);
	struct trace_options *options = report->reading.shown;

	stream_open_stdout(&report->stream, !report->unpaged);
	options->text.always_pids = true;
	options->text.quiet |= QUIET_ATTACH | QUIET_PERSONALITY;
	options->text.style.comm_of = options->comms ? comm_of : NULL;
	options->text.style.context = report;
	return printer_new(options, info, &report->stream, isatty(STDOUT_FILENO));
}

static bool close_output(struct consumer *consumer, struct error *error)
{
	return stream_close(&container_of(consumer, struct report, consumer)->stream, error);
}

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	return ((struct report *)context)->unpaged = true;
}

int run_report(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "no-pager", no_argument, NULL, FIRST_LONG_OPTION }, { NULL }
	};
	struct trace_options *options = trace_options_new();
	struct report report = { { open_output, .close = close_output },
				 { options, .finishes_calls = true } };
	struct error error;
	struct parser parser = { "spoor report", help, &error };
	struct grammar grammars[] = {
		{ "", long_options, NULL, take_option, &report },
		reading_grammar(&report.reading),
		choice_grammar(options),
		layout_grammar(options),
		stack_grammar(&options->stacks, ""),
	};
	int status = 0;

	options->format = FORMAT_TIMED;
	if (!parse_options(&parser, grammars, ARRAY_SIZE(grammars), argc, argv) ||
	    (!parser.done && !refuse_operands(&parser))) {
		status = report_error(&error);
	} else if (!parser.done) {
		report.reading.clock_times = options->format == FORMAT_PERF;
		report.reading.perf.perfs_stacks = options->format == FORMAT_PERF;
		status = run_reading(&report.reading, &report.consumer);
	}
	trace_options_free(options);
	return status;
}
