/* spoor report: prints a recording's events. */
#include "cmd/commands.h"
#include "cmd/run/printer.h"

static const char usage[] =
	"usage: spoor report [-i FILE] [--format=timed|strace|perf|json] [FILTERS]\n"
	"\n"
	"  spoor report                           one line an event, with its time and duration\n"
	"  spoor report --duration 10 --sched     slow calls: how long they slept, and who woke them\n"
	"  spoor report -Z -e %file --comm cc1    the files that one program did not find\n"
	"  spoor report --format=strace -y -T     as live tracing would have shown it\n";

static bool settle(struct run_plan *plan, struct error *error)
{
	struct reading_options *reading = &plan->reading;

	reading->finishes_calls = true;
	reading->clock_times = plan->output.format == FORMAT_PERF;
	plan->text.always_pids = true;
	plan->text.quiet |= QUIET_ATTACH | QUIET_PERSONALITY;
	return settle_reading(plan, error);
}

const struct subcommand report_subcommand = { "report", REPORT, usage, .settle = settle,
					      run_printer };
