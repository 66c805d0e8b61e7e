#include "cmd/options/trace_options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

#include "base/parse.h"
#include "base/time_units.h"

#include "cmd/commands.h"
#include "cmd/options/trace_option_names.h"
#include "cmd/options/trace_qualifiers.h"

/* Takes a list too, as in -p "$(pidof x)". */
static bool take_pids(struct parser *parser, struct trace_options *options, const char *list)
{
	char *items = format_string("%s", list), *rest = items;
	size_t before = options->pid_count;
	bool ok = true;

	for (const char *item; ok && (item = strsep(&rest, ", \t\n"));) {
		uint64_t pid = 0;

		if (!*item)
			continue;
		ok = take_number(parser, item, 1, INT_MAX, &pid);
		APPEND(options->pids, options->pid_count, (pid_t)pid);
	}
	free(items);
	return ok &&
	       (options->pid_count > before ||
		FAIL(parser->error, "%s has no pid; find one with ps or pgrep", parser->name));
}

static bool take_time_column(struct parser *parser, const char *value, struct time_column *column)
{
	column->shown = true;
	return parse_precision(value ?: "us", &column->decimals, parser->error);
}

static bool take_order(struct parser *parser, struct trace_options *options, const char *value)
{
	options->counts.order = count_column_named(value);
	return options->counts.order != COLUMN_COUNT || !strcmp(value, "none") ||
	       !strcmp(value, "nothing") ||
	       FAIL(parser->error,
		    "unknown order '%s'; use time, min-time, max-time, avg-time, calls, errors, name or nothing",
		    value);
}

static bool take_summary(struct parser *parser, struct trace_options *options, enum summary summary)
{
	if (options->summary != SUMMARY_NONE && options->summary != summary)
		return FAIL(parser->error, "-c and -C exclude each other; leave one out");
	options->summary = summary;
	return true;
}

static bool take_interruptible(struct parser *parser, struct trace_options *options,
			       const char *value)
{
	static const enum interruptible levels[] = { INTERRUPT_ALWAYS, INTERRUPT_ALWAYS,
						     INTERRUPT_NEVER, INTERRUPT_NOR_SUSPEND };
	int choice = take_choice(parser, value, "1|2|3|4|anywhere|waiting|never|never_tstp");

	options->interruptible = levels[choice & 3];
	return choice >= 0;
}

/* Options that mean more when they are repeated. */
static bool take_repeated(struct parser *parser, struct trace_options *options, int option)
{
	static const char *const quiet[] = { "attach,personality", "attach,personality,exit",
					     "all" };
	static const char *const clocks[] = { "time,s", "time,us", "unix,us" };
	unsigned int level = parser->repeats[option] < 2 ? parser->repeats[option]++ : 2;

	switch (option) {
	case 'f':
		options->capture.follow = FOLLOW_ALL;
		options->output_separately |= level;
		return true;
	case 'q':
		return apply_qualifier(options, "quiet", quiet[level], parser->error);
	case 't':
		return apply_absolute_timestamps(&options->text, clocks[level], parser->error);
	case 'x':
		options->text.style.escapes = level ? ESCAPE_HEX : ESCAPE_HEX_IF_BINARY;
		return true;
	default:
		return apply_qualifier(options, "decode-fds", level ? "all" : "path",
				       parser->error);
	}
}

/* Returns the setting that an option just turns on, or NULL. */
static bool *switch_of(struct trace_options *options, int option)
{
	switch (option) {
	case 'A':
		return &options->text.append;
	case 'i':
		return &options->text.instruction_pointers;
	case 'n':
		return &options->text.call_numbers;
	case 'N':
		return &options->text.style.argument_names;
	case 'w':
		return &options->counts.wall_clock;
	case 'Y':
		return &options->comms;
	case OPTION_ALWAYS_SHOW_PID:
		return &options->text.always_pids;
	case OPTION_INNER_PIDS:
		return &options->text.style.inner_ids;
	case OPTION_PIDNS_TRANSLATION:
		return &options->text.style.outer_ids;
	case OPTION_SECCOMP_BPF:
		return &options->command.allows_filter;
	case OPTION_KILL_ON_EXIT:
		return &options->command.dies_with_spoor;
	case OPTION_OUTPUT_SEPARATELY:
		return &options->output_separately;
	default:
		return NULL;
	}
}

static bool take_filter(struct parser *parser, struct event_options *events, const char *filter)
{
	if (events->latest_points == events->point_count)
		return FAIL(parser->error,
			    "--filter must follow an -e that names a tracepoint or a probe");
	for (size_t i = events->latest_points; i < events->point_count; i++) {
		char *earlier = events->points[i].filter;

		events->points[i].filter = earlier ? format_string("(%s) && (%s)", earlier, filter)
						   : format_string("%s", filter);
		free(earlier);
	}
	return true;
}

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct trace_options *options = context;
	struct error *error = parser->error;
	bool *setting = switch_of(options, option);
	uint64_t number;

	if (setting)
		return *setting = true;
	switch (option) {
	case 'f':
	case 'q':
	case 't':
	case 'x':
	case 'y':
		return take_repeated(parser, options, option);
	case 'F':
	case OPTION_FOLLOW_FORKS:
		if (value)
			return take_u32(parser, value, 1, &options->events.frequency);
		options->capture.follow = FOLLOW_ALL;
		return true;
	case 'a':
	case OPTION_COLUMNS:
	case OPTION_ALL:
		if (value)
			return take_u32(parser, value, 0, &options->text.result_column);
		options->capture.scope = SCOPE_ALL;
		return true;
	case OPTION_FILTER:
		return take_filter(parser, &options->events, value);
	case OPTION_BACKEND:
		return TAKE_CHOICE(parser, value, "auto|bpf|ptrace", options->capture.backend);
	case OPTION_VMLINUX:
		return (options->events.vmlinux = value);
	case OPTION_SOURCE:
		return (options->events.source_folder = value);
	case OPTION_SPAN:
		APPEND(options->spans.pairs, options->spans.pair_count, value);
		return true;
	case OPTION_SCHED:
		return options->events.scheduling = true;
	case OPTION_FAULTS:
		return options->events.faults = true;
	case OPTION_CGROUP:
		return (options->capture.cgroup = value);
	case 'p':
		return take_pids(parser, options, value);
	case 'E':
		APPEND(options->command.environment, options->command.environment_count, value);
		return true;
	case 'u':
		return (options->command.user = value);
	case OPTION_ARGV0:
		return (options->command.argv0 = value);
	case 'I':
		return take_interruptible(parser, options, value);
	case 'e':
		return apply_expression(options, value, error);
	case OPTION_QUALIFIER:
		return apply_qualifier(options, parser->name + strlen("--"), value, error);
	case OPTION_QUIET:
		return apply_qualifier(options, "quiet", value ?: "attach,personality", error);
	case OPTION_DECODE_FDS:
		return apply_qualifier(options, "decode-fds", value ?: "path", error);
	case 'v':
		return apply_qualifier(options, "abbrev", "none", error);
	case 'z':
	case 'Z':
		return apply_qualifier(options, "status", option == 'z' ? "successful" : "failed",
				       error);
	case 'P':
		APPEND(options->filter.paths, options->filter.path_count,
		       format_string("%s", value));
		return true;
	case OPTION_DURATION:
		return take_duration(parser, value, NS_PER_MS, &options->filter.shortest_call);
	case OPTION_SYSCALL_LIMIT:
		if (!take_number(parser, value, 1, INT64_MAX, &number))
			return false;
		options->filter.call_limit = number;
		return true;
	case 'o':
		return (options->output = value);
	case OPTION_FORMAT:
		return TAKE_CHOICE(parser, value, "strace|json|timed|perf", options->format);
	case OPTION_JSON:
		options->format = FORMAT_JSON;
		return true;
	case 's':
		options->string_limit_given = true;
		return take_u32(parser, value, 0, &options->catalog.string_limit);
	case 'r':
		return take_time_column(parser, value, &options->text.relative_time);
	case 'T':
		return take_time_column(parser, value, &options->text.duration);
	case OPTION_ABSOLUTE_TIMESTAMPS:
		return apply_absolute_timestamps(&options->text, value ?: "time", error);
	case 'X':
		return TAKE_CHOICE(parser, value, "abbrev|raw|verbose",
				   options->text.style.constants);
	case OPTION_STRINGS_IN_HEX:
		return TAKE_CHOICE(parser, value ?: "all", "none|non-ascii-chars|non-ascii|all",
				   options->text.style.escapes);
	case OPTION_COLOUR:
		return TAKE_CHOICE(parser, value ?: "auto", "auto|always|never", options->colour);
	case 'c':
		return take_summary(parser, options, SUMMARY_ONLY);
	case 'C':
		return take_summary(parser, options, SUMMARY_TOO);
	case 'S':
		return take_order(parser, options, value);
	case 'U':
		options->columns_given = true;
		return apply_summary_columns(&options->counts, value, error);
	case 'O':
		return take_duration(parser, value, NS_PER_US, &options->counts.overhead);
	case OPTION_CAPTURE_LIMIT:
		return take_size(parser, value, 8 * KB, 16 * MB, &options->catalog.capture_limit);
	case OPTION_RING_SIZE:
		return take_size(parser, value, 16 * KB, 256 * MB, &options->capture.ring_size);
	case OPTION_WHEN_FULL:
		return TAKE_CHOICE(parser, value, "wait|drop", options->capture.when_full);
	case 'V':
		puts("spoor " SPOOR_VERSION);
		return parser->done = true;
	default:
		return FAIL(error, "%s is not supported; use strace for it", parser->name);
	}
}

bool trace_options_check(const struct trace_options *options, struct error *error)
{
	bool wide = options->capture.scope == SCOPE_ALL || options->capture.cgroup;
	const char *fault = NULL;

	if (!options->command.argv && !options->pid_count && !wide)
		fault = "nothing to trace; give a command, -p PID, --cgroup PATH or --all (see 'spoor --help')";
	else if (wide && (options->pid_count ||
			  (options->capture.scope == SCOPE_ALL && options->capture.cgroup)))
		fault = "-p, --cgroup and --all exclude one another; choose one";
	else if (!options->command.argv &&
		 (options->command.argv0 || options->command.dies_with_spoor))
		fault = "--argv0 and --kill-on-exit are for a command; give one";
	else if (options->summary == SUMMARY_NONE &&
		 (options->counts.wall_clock || options->columns_given))
		fault = "-w and -U shape the table of counts; add -c or -C";
	else if (options->output_separately && options->summary != SUMMARY_NONE)
		fault = "-ff cannot go with -c or -C; use -f";
	else if (options->output_separately && options->output && options->format != FORMAT_STRACE)
		fault = "-ff cannot go with --json or --format, whose events name their threads; use -f";
	else if (options->output_separately && stream_name_is_command(options->output))
		fault = "-ff cannot write to a command; give -o a file name, or use -f";
	return !fault || FAIL(error, "%s", fault);
}

struct trace_options *trace_options_new(void)
{
	struct trace_options *options = allocate(1, sizeof(*options));

	*options = (struct trace_options){
		.catalog = { .string_limit = 32, .capture_limit = 128 * KB },
		.capture.signals = UINT64_MAX,
		.filter.statuses = STATUS_ANY,
		.text.result_column = 40,
		.counts = { { COLUMN_PERCENT, COLUMN_TOTAL, COLUMN_AVERAGE, COLUMN_CALLS,
			      COLUMN_ERRORS, COLUMN_NAME },
			    .column_count = 6,
			    .order = COLUMN_TOTAL },
	};
	call_set_fill(&options->catalog.traced, true);
	call_set_fill(&options->catalog.abbreviated, true);
	call_set_fill(&options->catalog.followed, true);
	return options;
}

struct grammar trace_grammar(struct trace_options *options)
{
	return (struct grammar){ short_options, long_options, NULL, take_option, options };
}

struct grammar target_grammar(struct trace_options *options)
{
	static const char names[] =
		" abbrev all argv0 attach backend capture-limit cgroup duration env event faults filter follow-forks freq kill-on-exit no-abbrev pid raw read ring-size sched seccomp-bpf signal source string-limit trace user verbose vmlinux when-full write ";

	return (struct grammar){ "ae:E:fF:p:s:v", long_options, names, take_option, options };
}

struct grammar choice_grammar(struct trace_options *options)
{
	static const char names[] =
		" duration event failed-only faults pid sched signal span status successful-only trace trace-fds trace-path ";

	return (struct grammar){ "e:p:P:zZ", long_options, names, take_option, options };
}

struct grammar layout_grammar(struct trace_options *options)
{
	static const char names[] =
		" abbrev absolute-timestamps arg-names color columns const-print-style decode-fds decode-pids format inner-pids instruction-pointer json no-abbrev pidns-translation quiet raw read relative-timestamps string-limit strings-in-hex syscall-number syscall-times timestamps verbose write ";

	return (struct grammar){ "fnNqrs:tTvxX:yY", long_options, names, take_option, options };
}

void trace_options_free(struct trace_options *options)
{
	for (size_t i = 0; i < options->filter.path_count; i++)
		free(options->filter.paths[i]);
	free(options->filter.paths);
	free(options->pids);
	free(options->command.environment);
	number_set_free(&options->filter.descriptors);
	number_set_free(&options->text.dumped_reads);
	number_set_free(&options->text.dumped_writes);
	for (size_t i = 0; i < options->events.point_count; i++) {
		free(options->events.points[i].text);
		free(options->events.points[i].filter);
	}
	free(options->events.points);
	free(options->spans.pairs);
	for (size_t i = 0; i < options->capture.source_count; i++) {
		if (options->capture.sources[i]->free)
			options->capture.sources[i]->free(options->capture.sources[i]);
	}
	free(options->capture.sources);
	free(options);
}

void add_real_paths(struct trace_options *options)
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
