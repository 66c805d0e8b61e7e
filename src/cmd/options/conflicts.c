#include "cmd/options/conflicts.h"

#include "base/memory.h"
#include "cmd/messages.h"

#define COUNTING "(-c/--summary-only or -C/--summary)"

static size_t times_given(const struct run_plan *plan, const char *spellings)
{
	size_t count = 0;

	for (const char *next = spellings; *next; next += *next == '|') {
		size_t size = strcspn(next, "|");

		for (size_t i = 0; i < plan->given_count; i++)
			count += !strncmp(plan->given[i], next, size) && !plan->given[i][size];
		next += size;
	}
	return count;
}

bool was_given(const struct run_plan *plan, const char *spellings)
{
	return times_given(plan, spellings);
}

/* Returns what is wrong, or NULL. */
static const char *target_conflict(const struct run_plan *plan)
{
	const struct command_options *command = &plan->target.command;
	int scopes = !!plan->target.pid_count + !!plan->capture.cgroup + plan->target.all;

	if (!command->argv && !scopes && was_given(plan, "-p|--attach|--pid"))
		return "must have PROG [ARGS] or -p PID; -p has no pid, so find one with ps or pgrep";
	if (!command->argv && !scopes)
		return "must have PROG [ARGS] or -p PID; there is nothing to trace, so give a command, -p, --cgroup PATH or --all (see 'spoor --help')";
	if (scopes > 1)
		return "-p, --cgroup and --all exclude one another; choose one";
	if (plan->capture.detaches_at_exec && (plan->capture.cgroup || plan->target.all))
		return "-b cannot go with --cgroup or --all, which trace whatever is in their scope; leave it out";
	if (!command->argv && command->daemon)
		return "PROG [ARGS] must be specified with -D/--daemonize; give a command";
	if (!command->argv && command->argv0)
		return "PROG [ARGS] must be specified with --argv0; give a command";
	if (command->dies_with_spoor && plan->target.pid_count)
		return "--kill-on-exit and -p/--attach are mutually exclusive options; leave one out";
	if (command->dies_with_spoor && !command->argv)
		return "--kill-on-exit is for a command; give one";
	return NULL;
}

static const char *output_conflict(const struct run_plan *plan)
{
	const struct output_options *output = &plan->output;

	if (output->file_per_thread && plan->counting)
		return COUNTING " and -ff/--output-separately are mutually exclusive; use -f";
	if (!plan->counting && plan->counts.wall_clock)
		return "-w/--summary-wall-clock must be given with " COUNTING "; add one of them";
	if (!plan->counting && was_given(plan, "-U|--summary-columns"))
		return "-U/--summary-columns must be given with " COUNTING "; add one of them";
	if (output->file_per_thread && output->path && output->format != FORMAT_STRACE)
		return "-ff cannot go with --json or --format, whose events name their threads; use -f";
	if (output->file_per_thread && stream_name_is_command(output->path))
		return "piping the output and -ff/--output-separately are mutually exclusive; give -o a file name, or use -f";
	return NULL;
}

/* These letters count their repeats, so it is unclear what they add to their long forms. */
static bool check_letters(const struct run_plan *plan, struct error *error)
{
	static const struct {
		const char *letter;
		const char *title;
		const char *spellings;
	} pairs[] = {
		{ "-D", "--daemonize", "--daemonize|--daemonized|--daemonised" },
		{ "-f", "--follow-forks", "--follow-forks" },
		{ "-q", "-e quiet/--quiet",
		  "--quiet|quiet=|q=|--silent|silent=|--silence|silence=" },
		{ "-t", "--absolute-timestamps", "--absolute-timestamps|--timestamps" },
		{ "-x", "--strings-in-hex", "--strings-in-hex" },
		{ "-y", "--decode-fds", "--decode-fds|decode-fds=|decode-fd=" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (was_given(plan, pairs[i].letter) && was_given(plan, pairs[i].spellings))
			return FAIL(error,
				    "%s and %s cannot be provided simultaneously; leave one out",
				    pairs[i].letter, pairs[i].title);
	}
	return times_given(plan, "-D") <= 3 ||
	       FAIL(error, "Too many -D's (%zu), maximum supported -D count is 3; use -DDD",
		    times_given(plan, "-D"));
}

static void warn_of_hidden_columns(const struct run_plan *plan)
{
	const struct strace_text_options *text = &plan->text;
	const struct {
		bool is_set;
		const char *title;
	} columns[] = {
		{ text->instruction_pointers, "-i/--instruction-pointer" },
		{ plan->stacks.wanted, "-k/--stack-trace" },
		{ text->call_numbers, "-n/--syscall-number" },
		{ text->style.argument_names, "-N/--arg-names" },
		{ text->relative_time.shown, "-r/--relative-timestamps" },
		{ text->clock != CLOCK_NOT_SHOWN, "-t/--absolute-timestamps" },
		{ text->duration.shown, "-T/--syscall-times" },
		{ text->style.paths || plan->catalog.details, "-y/--decode-fds" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (columns[i].is_set)
			print_message("%s has no effect with -c/--summary-only", columns[i].title);
	}
}

static void warn_of_idle_options(const struct run_plan *plan)
{
	bool follows = was_given(plan, "-f|--follow-forks");

	if (plan->follows_by_old_name)
		print_message(
			follows ? "deprecated option -F ignored"
				: "option -F is deprecated, please use -f/--follow-forks instead");
	if (plan->stacks.frame_limit && !plan->stacks.wanted && !plan->events.point_count)
		print_message("--stack-trace-frame-limit has no effect without -k/--stack-trace");
	if (!plan->counting && was_given(plan, "-S|--summary-sort-by"))
		print_message("-S/--summary-sort-by has no effect without " COUNTING);
	if (plan->counting == COUNTING_ONLY)
		warn_of_hidden_columns(plan);
	if (!plan->output.path && plan->output.file_per_thread && !follows &&
	    !plan->follows_by_old_name)
		print_message("--output-separately has no effect without -o/--output");
	if (!plan->output.path && plan->text.append)
		print_message("-A/--output-append-mode has no effect without -o/--output");
	if (times_given(plan, "-z|--successful-only|-Z|--failed-only|--failing-only") > 1)
		print_message(
			"Only the last of -z/--successful-only/-Z/--failed-only options will take effect. See status qualifier for more complex filters.");
}

bool check_conflicts(const struct run_plan *plan, struct error *error)
{
	bool is_trace = plan->subcommand == TRACE;

	if (target_conflict(plan))
		return FAIL(error, "%s", target_conflict(plan));
	if (is_trace && !check_letters(plan, error))
		return false;
	if (output_conflict(plan))
		return FAIL(error, "%s", output_conflict(plan));
	if (is_trace)
		warn_of_idle_options(plan);
	return true;
}
