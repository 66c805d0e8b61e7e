/* spoor trace: prints events live. */
#include "cmd/commands.h"
#include "cmd/run/printer.h"

static const char usage[] =
	"usage: spoor [trace] [OPTIONS] {[--] COMMAND... | -p PID... | --cgroup PATH | --all}\n"
	"       spoor record|summary|report|script|export|probe|list|doctor [--help]\n"
	"\n"
	"  spoor -f make                    every system call of a command and its children\n"
	"  spoor -f -e %file -Z make        only failed calls that name a file\n"
	"  spoor -y -T -p 1234              a running process, with paths and durations\n"
	"  spoor -f --duration 10 -p 1234   only calls of 10 ms or more\n"
	"  spoor -c ls                      a table of calls, errors and time\n"
	"  spoor -k -e 'uprobe:libc:malloc bytes' ls    each call of a function, with its backtrace\n"
	"  spoor record make; spoor summary             where did the time go?\n";

static const char epilogue[] =
	"strace's other options work too. 'man spoor' has the details, and 'man spoor-tour' a tour.\n";

static void settle_counting(struct run_plan *plan)
{
	struct capture_options *capture = &plan->capture;
	const struct event_options *events = &plan->events;
	struct count_options *counts = &plan->counts;
	/* These are made from calls, which must then leave the kernel. */
	bool needs_calls = events->uring_named || events->sets_marker || plan->spans.pair_count;

	counts->alone = plan->counting == COUNTING_ONLY;
	counts->has_events =
		needs_calls || events->point_count || events->scheduling || events->faults;
	counts->hides_successes = !(plan->filter.statuses & STATUS_SUCCESSFUL);
	counts->hides_failures = !(plan->filter.statuses & STATUS_FAILED);
	counts->json = plan->output.format == FORMAT_JSON;
	plan->catalog.arguments_unused =
		counts->alone && !needs_calls && !call_filter_reads_arguments(&plan->filter);
	/* The kernel adds up only one kind of time. */
	capture->counts_only = plan->catalog.arguments_unused && !plan->filter.call_limit &&
			       (counts->wall_clock || !counts_need_wall_time(counts));
	capture->measures_cpu_time = plan->counting && !counts->wall_clock;
	if (counts->alone)
		capture->signals = 0;
}

static bool wants_only_a_tip(const struct run_plan *plan)
{
	return plan->tips.format && !plan->operand_count && !plan->target.pid_count &&
	       !plan->target.all && !plan->capture.cgroup;
}

static bool settle(struct run_plan *plan, struct error *error)
{
	if (wants_only_a_tip(plan))
		return true;
	if (!settle_live(plan, error))
		return false;

	struct capture_options *capture = &plan->capture;
	struct strace_text_options *text = &plan->text;
	const char *path = plan->output.path;
	bool wide = capture->scope != SCOPE_THREADS;
	bool has_many_targets = plan->target.with_children || plan->target.pid_count > 1;

	settle_counting(plan);
	plan->output.to_stderr = !path;
	if (plan->target.command.daemon && plan->interruptible == INTERRUPT_DEFAULT)
		plan->interruptible = INTERRUPT_NOR_SUSPEND;
	capture->leaves_terminal_to_command = path && plan->interruptible == INTERRUPT_DEFAULT;
	capture->hides_times = plan->output.format == FORMAT_STRACE &&
			       text->clock == CLOCK_NOT_SHOWN && !text->relative_time.shown &&
			       !text->duration.shown && !plan->counting && !plan->spans.pair_count;
	text->file_prefix = plan->output.file_per_thread ? path : NULL;
	text->makes_empty_files = text->file_prefix && !wide;
	text->always_pids |= text->bare_pids;
	text->always_pids |= !text->file_prefix && (wide || (path && has_many_targets));
	text->always_pids |= text->style.inner_ids;
	if (wide || (!plan->quiet_given && path && plan->target.command.argv))
		text->quiet |= QUIET_ATTACH | QUIET_PERSONALITY;
	return true;
}

static int run(const struct run_plan *plan)
{
	int status = wants_only_a_tip(plan) ? 0 : run_printer(plan);

	print_tip(&plan->tips);
	return status;
}

const struct subcommand trace_subcommand = {
	"trace", TRACE, usage, epilogue, .settle = settle, run
};
