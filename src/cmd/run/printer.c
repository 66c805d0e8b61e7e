#include "cmd/run/printer.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/process/proc.h"
#include "cmd/messages.h"
#include "cmd/run/reading.h"
#include "cmd/run/session.h"
#include "output/json/json.h"
#include "output/text/timed_text.h"

struct printer {
	struct consumer consumer;
	struct strace_text_options text;
	struct call_counter *counter; /* with -c or -C */
	struct proc_status other_process;
	struct socket_memory *sockets; /* with -yy */
};

static const char *comm_of(void *context, int pid)
{
	struct printer *printer = context;
	const struct thread *thread = timeline_thread(printer->consumer.timeline, pid);

	if (thread)
		return thread->comm;
	if (printer->consumer.plan->subcommand & LIVE && proc_status(pid, &printer->other_process))
		return printer->other_process.comm;
	return NULL;
}

static bool wants_colour(enum colour_choice choice, bool to_terminal)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (choice != COLOUR_AUTO)
		return choice == COLOUR_ALWAYS;
	return to_terminal && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

static struct sink *format_new(struct printer *printer)
{
	const struct run_plan *plan = printer->consumer.plan;
	const struct trace_info *info = printer->consumer.info;
	struct strace_text_options *text = &printer->text;
	struct stream *stream = &printer->consumer.stream;

	/* A report's stream may be the pipe to a pager. */
	bool to_terminal =
		!text->file_prefix && isatty(plan->subcommand & LIVE ? stream->fd : STDOUT_FILENO);

	text->run_times = plan->events.scheduling;
	text->shows_elapsed = plan->filter.shortest_call;
	text->hides_stacks = plan->stacks.hidden;
	text->signals = plan->capture.signals;
	text->realtime_offset = info->realtime_offset;
	if (text->clock && info->from_perf && !info->realtime_offset) {
		print_message(
			"warning: this perf.data has no time of day, so the times are seconds by perf's clock; record with 'perf record -k mono'");
		text->clock = CLOCK_UNIX;
	}
	text->style.colour = wants_colour(plan->output.colour, to_terminal);
	text->style.comm_of = plan->output.comms ? comm_of : NULL;
	text->style.context = printer;
	if (plan->catalog.details)
		text->style.sockets = printer->sockets = allocate(1, sizeof(*printer->sockets));
	switch (plan->output.format) {
	case FORMAT_JSON:
		return json_new(stream, text->style.paths || plan->catalog.details);
	case FORMAT_TIMED:
		return timed_text_new(text, info->start, stream);
	case FORMAT_PERF:
		return perf_text_new(info, stream);
	default:
		return strace_text_new(text, stream);
	}
}

static bool check_folder_of(const char *prefix, struct error *error)
{
	SCOPED_MEMORY char *copy = copy_string(prefix);

	return !access(*prefix && prefix[strlen(prefix) - 1] == '/' ? prefix : dirname(copy),
		       W_OK | X_OK) ||
	       FAIL(error, "cannot write to '%s.PID': %s; give -o a place that you can write",
		    prefix, strerror(errno));
}

static struct sink *open_printer(struct consumer *consumer, struct error *error)
{
	struct printer *printer = container_of(consumer, struct printer, consumer);
	const struct run_plan *plan = consumer->plan;
	const char *prefix = plan->text.file_prefix;

	if ((prefix && !check_folder_of(prefix, error)) || !consumer_open_stream(consumer, error))
		return NULL;
	if (!plan->counting)
		return format_new(printer);
	printer->counter = call_counter_new(&plan->counts, catalog_decoder(consumer->catalog),
					    format_new(printer));
	return &printer->counter->sink;
}

static bool add_counts(struct consumer *consumer, struct error *error)
{
	struct call_counter *counter = container_of(consumer, struct printer, consumer)->counter;

	if (counter && consumer->capture) {
		capture_give_totals(consumer->capture, call_counter_add, counter);
		add_count_tables(&consumer->stream.buffer, counter);
	}
	return true;
}

int run_printer(const struct run_plan *plan)
{
	struct printer printer = { { plan, open_printer, add_counts }, plan->text };
	int status = (plan->subcommand & LIVE ? run_session : run_reading)(&printer.consumer);

	call_counter_free(printer.counter);
	free(printer.sockets);
	return status;
}
