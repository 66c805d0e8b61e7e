#include "cmd/trace_options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "cmd/trace_help.h"
#include "cmd/trace_option_names.h"
#include "cmd/trace_qualifiers.h"

#define KB 1024ULL
#define MB (1024 * KB)

struct parser {
	struct trace_options *options;
	struct error *error;
	char **argv;
	char name[48]; /* of the current option, with its dashes */
	unsigned int repeats[UCHAR_MAX + 1];
};

static bool take_number(struct parser *parser, const char *text, uint64_t least, uint64_t most,
			uint64_t *number)
{
	return (parse_unsigned(text, most, number) && *number >= least) ||
	       FAIL(parser->error, "bad value '%s' for %s; give a number from %lu to %lu", text,
		    parser->name, least, most);
}

static bool take_u32(struct parser *parser, const char *text, uint64_t least, u32 *field)
{
	uint64_t number = 0;
	bool ok = take_number(parser, text, least, INT_MAX / 2, &number);

	*field = number;
	return ok;
}

static bool take_size(struct parser *parser, const char *text, uint64_t least, uint64_t most,
		      u32 *field)
{
	uint64_t size;

	if (!parse_size(text, &size) || size < least || size > most)
		return FAIL(parser->error, "bad value '%s' for %s; give a size from %lluk to %lluM",
			    text, parser->name, least / KB, most / MB);
	*field = size;
	return true;
}

static bool take_duration(struct parser *parser, const char *text, uint64_t unit, u64 *field)
{
	uint64_t duration;

	if (!parse_duration(text, unit, &duration))
		return FAIL(parser->error,
			    "bad value '%s' for %s; give a time such as 2.5, 300us or 1s", text,
			    parser->name);
	*field = duration;
	return true;
}

/* `choices` has words between bars. Returns the index of the text among them, or -1. */
static int take_choice(struct parser *parser, const char *text, const char *choices)
{
	const char *next = choices;

	for (int index = 0; *next; index++) {
		size_t size = strcspn(next, "|");

		if (strlen(text) == size && !strncasecmp(text, next, size))
			return index;
		next += size + (next[size] == '|');
	}
	error_set(parser->error, "bad value '%s' for %s; use one of %s", text, parser->name,
		  choices);
	return -1;
}

#define TAKE_CHOICE(parser, text, choices, field)                \
	({                                                       \
		int choice = take_choice(parser, text, choices); \
		(field) = choice;                                \
		choice >= 0;                                     \
	})

/* Takes a list too, as in -p "$(pidof x)". */
static bool take_pids(struct parser *parser, const char *list)
{
	struct trace_options *options = parser->options;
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

static bool take_column_or_all(struct parser *parser, const char *attached)
{
	const char *next = parser->argv[optind];
	uint64_t number;

	if (!attached && next && parse_unsigned(next, INT_MAX, &number))
		attached = parser->argv[optind++];
	if (attached)
		return take_u32(parser, attached, 0, &parser->options->text.result_column);
	parser->options->capture.scope = SCOPE_ALL;
	return true;
}

static bool take_time_column(struct parser *parser, const char *value, struct time_column *column)
{
	column->shown = true;
	return parse_precision(value ?: "us", &column->decimals, parser->error);
}

static bool take_order(struct parser *parser, const char *value)
{
	parser->options->counts.order = count_column_named(value);
	return parser->options->counts.order != COLUMN_COUNT || !strcmp(value, "none") ||
	       !strcmp(value, "nothing") ||
	       FAIL(parser->error,
		    "unknown order '%s'; use time, min-time, max-time, avg-time, calls, errors, name or nothing",
		    value);
}

static bool take_summary(struct parser *parser, enum summary summary)
{
	if (parser->options->summary != SUMMARY_NONE && parser->options->summary != summary)
		return FAIL(parser->error, "-c and -C exclude each other; leave one out");
	parser->options->summary = summary;
	return true;
}

static bool take_interruptible(struct parser *parser, const char *value)
{
	static const enum interruptible levels[] = { INTERRUPT_ALWAYS, INTERRUPT_ALWAYS,
						     INTERRUPT_NEVER, INTERRUPT_NOR_SUSPEND };
	int choice = take_choice(parser, value, "1|2|3|4|anywhere|waiting|never|never_tstp");

	parser->options->interruptible = levels[choice & 3];
	return choice >= 0;
}

/* Options that mean more when they are repeated. */
static bool take_repeated(struct parser *parser, int option)
{
	static const char *const quiet[] = { "attach,personality", "attach,personality,exit",
					     "all" };
	static const char *const clocks[] = { "time,s", "time,us", "unix,us" };
	struct trace_options *options = parser->options;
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
	case OPTION_JSON:
		return &options->json;
	case OPTION_KILL_ON_EXIT:
		return &options->command.dies_with_spoor;
	case OPTION_OUTPUT_SEPARATELY:
		return &options->output_separately;
	default:
		return NULL;
	}
}

static bool take_option(struct parser *parser, int option, char *value)
{
	struct trace_options *options = parser->options;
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
		return take_repeated(parser, option);
	case 'F':
	case OPTION_FOLLOW_FORKS:
		options->capture.follow = FOLLOW_ALL;
		return true;
	case 'a':
		return take_column_or_all(parser, value);
	case OPTION_COLUMNS:
		return take_u32(parser, value, 0, &options->text.result_column);
	case OPTION_ALL:
		options->capture.scope = SCOPE_ALL;
		return true;
	case OPTION_CGROUP:
		return (options->capture.cgroup = value);
	case 'p':
		return take_pids(parser, value);
	case 'E':
		APPEND(options->command.environment, options->command.environment_count, value);
		return true;
	case 'u':
		return (options->command.user = value);
	case OPTION_ARGV0:
		return (options->command.argv0 = value);
	case 'I':
		return take_interruptible(parser, value);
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
		return TAKE_CHOICE(parser, value, "strace|json", options->json);
	case 's':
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
		return take_summary(parser, SUMMARY_ONLY);
	case 'C':
		return take_summary(parser, SUMMARY_TOO);
	case 'S':
		return take_order(parser, value);
	case 'U':
		parser->repeats['U']++;
		return apply_summary_columns(&options->counts, value, error);
	case 'O':
		return take_duration(parser, value, NS_PER_US, &options->counts.overhead);
	case OPTION_CAPTURE_LIMIT:
		return take_size(parser, value, 8 * KB, 16 * MB, &options->catalog.capture_limit);
	case OPTION_RING_SIZE:
		return take_size(parser, value, 16 * KB, 256 * MB, &options->capture.ring_size);
	case OPTION_NEEDLESS:
		return true;
	case 'h':
	case 'V':
		fputs(option == 'h' ? trace_help : "spoor " SPOOR_VERSION "\n", stdout);
		return options->done = true;
	default:
		return FAIL(error, "%s is not supported; use strace for it", parser->name);
	}
}

static bool refuse_word(struct parser *parser, int problem)
{
	const char *word = parser->argv[optind - 1];

	if (problem == ':')
		return FAIL(parser->error, "%s needs a value; see 'spoor --help'", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return FAIL(parser->error, "unknown option '-%c'; see 'spoor --help'", optopt);
	if (optopt)
		return FAIL(parser->error, "'%s' takes no value; see 'spoor --help'", word);

	char *typed = format_string("%.*s", (int)strcspn(word + 2, "="), word + 2);
	struct nearest nearest = { typed };

	for (const struct option *option = long_options; option->name; option++)
		nearest_consider(&nearest, option->name);
	error_set(parser->error, "unknown option '--%s'; did you mean '--%s'?", typed,
		  nearest.name);
	free(typed);
	return false;
}

static bool check_combination(const struct parser *parser)
{
	const struct trace_options *options = parser->options;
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
		 (options->counts.wall_clock || parser->repeats['U']))
		fault = "-w and -U shape the table of counts; add -c or -C";
	else if (options->output_separately && options->summary != SUMMARY_NONE)
		fault = "-ff cannot go with -c or -C; use -f";
	else if (options->output_separately && options->output && options->json)
		fault = "-ff cannot go with --json, whose events name their threads; use -f";
	else if (options->output_separately && stream_name_is_command(options->output))
		fault = "-ff cannot write to a command; give -o a file name, or use -f";
	return !fault || FAIL(parser->error, "%s", fault);
}

static void set_defaults(struct trace_options *options)
{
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
}

/* getopt would take the rest of -af for a column. */
static int next_option(int argc, char **argv, int *index)
{
	static char letters[sizeof(short_options)];
	const char *word = optind < argc ? argv[optind] : "";
	const char *a = strchr(word, 'a');

	snprintf(letters, sizeof(letters), a && isalpha((unsigned char)a[1]) ? "+:a%s" : "+:a::%s",
		 short_options + strlen("+:a::"));
	*index = -1;
	return getopt_long(argc, argv, letters, long_options, index);
}

bool trace_options_parse(struct trace_options *options, int argc, char **argv, struct error *error)
{
	struct parser parser = { options, error, argv };

	set_defaults(options);
	for (int option, index; (option = next_option(argc, argv, &index)) != -1;) {
		if (option == '?' || option == ':')
			return refuse_word(&parser, option);
		if (index < 0)
			snprintf(parser.name, sizeof(parser.name), "-%c", option);
		else
			snprintf(parser.name, sizeof(parser.name), "--%s",
				 long_options[index].name);
		if (!take_option(&parser, option, optarg))
			return false;
		if (options->done)
			return true;
	}
	if (optind < argc)
		options->command.argv = argv + optind;
	return check_combination(&parser);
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
}
