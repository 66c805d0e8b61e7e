/* spoor summary: says where the time of a recording went. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/run/reading.h"
#include "output/table/summary.h"

#define NARROWEST 60

static const char usage[] =
	"usage: spoor summary [-i FILE] [--json] [FILTERS]\n"
	"\n"
	"  spoor summary                          what happened in trace.data, and where its time went\n"
	"  spoor summary --time 2s,3s --comm cc1  in one second of one program\n"
	"  spoor summary --full --json            all of it, for another program\n";

struct summarizing {
	struct consumer consumer;
	struct summary_options options;
	struct trace_summary *summary;
};

static struct sink *open_summary(struct consumer *consumer, struct error *error)
{
	struct summarizing *summarizing = container_of(consumer, struct summarizing, consumer);

	summarizing->summary = summary_new(consumer->info, &summarizing->options);
	return summary_sink(summarizing->summary);
}

/* The stream is opened only now, as a pager would hide the progress. */
static bool print_summary(struct consumer *consumer, struct error *error)
{
	struct trace_summary *summary =
		container_of(consumer, struct summarizing, consumer)->summary;
	struct buffer *out = &consumer->stream.buffer;
	bool ok = consumer_open_stream(consumer, error);

	summary_set_loss_cause(summary,
			       timeline_warnings(consumer->timeline)->by_topic[LOSS_CAUSE_TOPIC]);
	if (consumer->plan->output.format == FORMAT_JSON) {
		add_summary_json(out, summary);
		buffer_add_char(out, '\n');
	} else {
		add_summary_text(out, summary);
	}
	summary_free(summary);
	return ok;
}

static void suit_terminal(struct summary_options *options)
{
	struct winsize size;

	options->bold = isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
	if (options->rows != SUMMARY_ALL_ROWS && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) &&
	    size.ws_col)
		options->width = MAX(size.ws_col, NARROWEST);
}

static bool settle(struct run_plan *plan, struct error *error)
{
	plan->reading.all_events = plan->reading.aggregates = true;
	plan->output.unpaged = plan->output.format == FORMAT_JSON || !plan->output.rows;
	return settle_reading(plan, error);
}

static int run(const struct run_plan *plan)
{
	struct summarizing summarizing = { { plan, open_summary, print_summary },
					   { plan->output.rows } };

	suit_terminal(&summarizing.options);
	return run_reading(&summarizing.consumer);
}

const struct subcommand summary_subcommand = { "summary", SUMMARY, usage, .settle = settle, run };
