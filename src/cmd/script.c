/* spoor script: prints events as perf script does, or gives them to a Python or Perl script. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/inherited.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/time_units.h"
#include "cmd/commands.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/reading.h"
#include "cmd/run/session.h"
#include "output/perf/perf_text.h"
#include "script/host.h"
#include "script/skeleton.h"

#define ECHO_TIME (300 * NS_PER_MS) /* of a signal that is sent to a process and to its group */

static const char help[] =
	"usage: spoor script [-i FILE] [FILTERS] [-s SCRIPT [ARG]... | -g python|perl]\n"
	"       spoor script [-s SCRIPT [ARG]...] [-e EVENT]... {-- COMMAND... | -p PID | --cgroup PATH | --all}\n"
	"\n"
	"  spoor script                           trace.data or perf.data, as perf script's text\n"
	"  spoor script -g python                 write spoor-script.py, with a handler for each event\n"
	"  spoor script -s spoor-script.py        run it\n"
	"  spoor script -s syscall-counts.py      one of perf's own scripts, if perf is installed\n"
	"  spoor script -s x.pl -e openat -- ls   live, with the options of 'spoor record'\n"
	"\n"
	"Scripts\n"
	"  -s SCRIPT         a .py or .pl file, or python:FILE or perl:FILE\n"
	"                    an ARG that starts with - goes after --\n"
	"  -g LANGUAGE       write a skeleton;  -o FILE  under this name\n"
	"  --raw-syscalls    show calls as raw_syscalls:sys_enter, not syscalls:sys_enter_NAME\n"
	"  -y                give on_event the paths of descriptors\n"
	"  -k, --call-graph=dwarf   backtraces, when live\n"
	"Text\n"
	"  -F [+|-]FIELD,... comm,pid,tid,cpu,time,period,event,trace,addr,ip,sym,symoff,dso,srcline\n"
	"  --ns, --reltime   times in nanoseconds; from the first event\n"
	"  -G, --max-stack N no backtraces; at most N frames;  --no-inline  no inlined functions\n"
	"  -o FILE           write it there;  --no-pager  do not use $PAGER on a terminal\n"
	"Input\n" READING_HELP;

enum {
	OPTION_NANOSECONDS = FIRST_LONG_OPTION,
	OPTION_RELATIVE_TIMES,
	OPTION_RAW_CALLS,
	OPTION_NO_PAGER,
	OPTION_NO_INLINE,
};

struct script {
	struct consumer consumer;
	struct reading_options reading;
	struct perf_text_options text;
	struct host_options host;
	struct host_result result;
	struct interrupt_guard guard;
	struct stream stream;
	struct disk_reserve reserve;
	const char *file; /* as -s names it */
	const struct language *skeleton;
	char *output;
	const char *text_option; /* the last that only the text follows */
	size_t word_count;	 /* in the script's argv */
	bool is_live;
	bool unpaged;
};

static volatile sig_atomic_t interrupted;

static bool take_language(struct parser *parser, struct script *script, const char *name)
{
	int choice = take_choice(parser, name, LANGUAGE_CHOICES "|py|pl");

	script->skeleton = choice < 0 ? NULL : &languages[choice % LANGUAGE_COUNT];
	return script->skeleton;
}

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct script *script = context;

	switch (option) {
	case 's':
		script->file = value;
		return true;
	case 'g':
		return take_language(parser, script, value);
	case 'o':
		free(script->output);
		script->output = format_string("%s", value);
		return true;
	case 'y':
		return script->reading.shown->text.style.paths = true;
	case 'G':
		return script->reading.shown->stacks.hidden = true;
	case 'F':
		script->text_option = "-F";
		return perf_columns_parse(&script->text.columns, value, parser->error);
	case OPTION_NANOSECONDS:
		return script->text.nanoseconds = true;
	case OPTION_RELATIVE_TIMES:
		script->text_option = "--reltime";
		return script->text.relative_times = true;
	case OPTION_RAW_CALLS:
		return script->text.raw_calls = true;
	case OPTION_NO_INLINE:
		return script->text.hides_inlined = true;
	case OPTION_NO_PAGER:
		return script->unpaged = true;
	default:
		return true; /* perf's -f, for files of other users, which spoor reads anyway */
	}
}

static struct grammar script_grammar(struct script *script)
{
	static const struct option long_options[] = {
		{ "fields", required_argument, NULL, 'F' },
		{ "force", no_argument, NULL, 'f' },
		{ "gen-script", required_argument, NULL, 'g' },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "no-pager", no_argument, NULL, OPTION_NO_PAGER },
		{ "ns", no_argument, NULL, OPTION_NANOSECONDS },
		{ "output", required_argument, NULL, 'o' },
		{ "raw-syscalls", no_argument, NULL, OPTION_RAW_CALLS },
		{ "reltime", no_argument, NULL, OPTION_RELATIVE_TIMES },
		{ "script", required_argument, NULL, 's' },
		{ NULL },
	};

	return (struct grammar){ "fF:g:Go:s:y", long_options, NULL, take_option, script };
}

static const char *call_name(u64 abi, u64 number)
{
	return abi < ABI_COUNT && number < SYSCALL_SLOTS ? abi_descriptions[abi].calls[number].name
							 : NULL;
}

static void guard_end(void *context)
{
	struct script *script = context;

	interrupt_guard_start(&script->guard, &script->reading.shown->capture.interrupts, ECHO_TIME,
			      0);
}

static struct sink *open_script(struct script *script, const struct trace_info *info,
				struct error *error)
{
	script->host.raw_calls = script->text.raw_calls;
	script->host.descriptor_paths = script->reading.shown->text.style.paths;
	script->host.call_name = call_name;
	script->host.interrupted = &interrupted;
	if (!script->is_live)
		return host_new(&script->host, info, &script->result, error);
	inherited_keep(STDOUT_FILENO);
	for (char **word = script->host.argv; *word; word++)
		inherited_keep_named(*word);
	script->host.note_end = guard_end;
	script->host.context = script;

	struct sink *sink = host_new(&script->host, info, &script->result, error);

	if (!sink || !script->result.ended_early)
		return sink;
	if (sink->finish(sink, error))
		error_set(error, "%s ended before tracing began, so nothing was started",
			  script->host.argv[0]);
	return NULL;
}

static struct sink *open_output(struct consumer *consumer, const struct trace_info *info,
				struct error *error)
{
	struct script *script = container_of(consumer, struct script, consumer);
	const struct stack_options *stacks = &script->reading.shown->stacks;

	if (script->file)
		return open_script(script, info, error);
	if (script->skeleton)
		return skeleton_new(script->skeleton, script->output, script->text.raw_calls, info);
	if (!script->output)
		stream_open_stdout(&script->stream, !script->unpaged && !script->is_live);
	else if (!stream_open(&script->stream, script->output, false, error))
		return NULL;
	if (script->is_live)
		stream_leave_reserve(&script->stream, &script->reserve);
	script->text.hides_stacks = stacks->hidden;
	script->text.frame_limit = script->is_live ? 0 : stacks->frame_limit;
	return perf_text_with(&script->text, info, &script->stream);
}

static bool close_output(struct consumer *consumer, struct error *error)
{
	struct script *script = container_of(consumer, struct script, consumer);

	interrupt_guard_stop(&script->guard);
	return stream_close(&script->stream, error);
}

/* Ends a list at its first "--", and returns the words after that, or NULL. */
static char **cut_at_dashes(char **words)
{
	while (*words && strcmp(*words, "--") != 0)
		words++;
	if (!*words)
		return NULL;
	*words = NULL;
	return words + 1;
}

static bool has_option(char **words, char letter, const char *name)
{
	for (; *words; words++) {
		const char *word = *words;

		if ((letter && word[0] == '-' && word[1] == letter) ||
		    (strcspn(word, "=") == strlen(name) && !strncmp(word, name, strlen(name))))
			return true;
	}
	return false;
}

static void add_words(struct script *script, char **words)
{
	while (words && *words)
		APPEND(script->host.argv, script->word_count, *words++);
}

/*
 * After "--" comes the command. With -i, or if they start with a dash, the words are the script's,
 * as in perf, and a second "--" comes before any command.
 */
static char **split_words(struct script *script, char **argv)
{
	char **rest = cut_at_dashes(argv + 1);
	bool has_input = has_option(argv + 1, 'i', "--input");
	bool are_arguments = rest && (has_input || !*rest || **rest == '-');
	char **command = !are_arguments ? rest : has_input ? NULL : cut_at_dashes(rest);

	script->reading.shown->command.argv = command && *command ? command : NULL;
	script->is_live = !has_input && (command || has_option(argv + 1, 'p', "--attach") ||
					 has_option(argv + 1, 'a', "--all") ||
					 has_option(argv + 1, 0, "--cgroup"));
	return are_arguments ? rest : NULL;
}

static bool parse(struct script *script, struct parser *parser, char **argv)
{
	struct trace_options *options = script->reading.shown;
	char **late_arguments = split_words(script, argv);
	struct grammar grammars[] = {
		script_grammar(script),
		stack_grammar(&options->stacks, "k"),
		script->is_live ? target_grammar(options) : choice_grammar(options),
		reading_grammar(&script->reading),
	};
	int argc = 1;

	while (argv[argc])
		argc++;
	if (!parse_options(parser, grammars, ARRAY_SIZE(grammars) - script->is_live, argc, argv)) {
		struct error problem = *parser->error;

		if (script->file && strstr(problem.message, "unknown option"))
			error_set(parser->error, "%s (the script's own options go after --)",
				  problem.message);
		return false;
	}
	APPEND(script->host.argv, script->word_count, NULL);
	add_words(script, parser->operands);
	add_words(script, late_arguments);
	APPEND(script->host.argv, script->word_count, NULL);
	return true;
}

static bool check(struct script *script, struct error *error)
{
	const char *word = script->host.argv[1];

	if (script->file && script->skeleton)
		return FAIL(error, "-g writes a script and -s runs one; give only one of them");
	if (word && !script->file)
		return FAIL(
			error,
			"unexpected '%s'; name a script with -s, a recording with -i, or put -- "
			"before a command",
			word);
	if ((script->file || script->skeleton) && script->text_option)
		return FAIL(error, "%s is for the plain text; leave it out with -s and -g",
			    script->text_option);
	if (script->file && script->output)
		return FAIL(error, "a script writes to standard output; use > in place of -o");
	if (script->is_live && !trace_options_check(script->reading.shown, error))
		return false;
	if (script->skeleton && !script->output)
		script->output = format_string("spoor-script%s", script->skeleton->extension);
	if (script->skeleton)
		return skeleton_may_replace(script->output, error);
	if (script->file)
		script->host.argv[0] = find_script(script->file, &script->host.language, error);
	return !script->file || script->host.argv[0];
}

static void note_interrupt(int number)
{
	interrupted = true;
}

static void await_end_of_pipe(int number)
{
}

/* The first Ctrl-C lets trace_end run. A pipe's writer gets it too, and has more to write. */
static void catch_interrupt(const char *input)
{
	bool is_piped = input && !strcmp(input, "-");
	struct sigaction old,
		action = { .sa_handler = is_piped ? await_end_of_pipe : note_interrupt,
			   .sa_flags = SA_RESTART | SA_RESETHAND };

	if (!sigaction(SIGINT, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(SIGINT, &action, NULL);
}

static struct perf_wishes wishes_of(const struct script *script)
{
	const struct perf_columns *columns = &script->text.columns;
	const char *path = script->host.argv[0];
	u32 of_tracepoints = chosen_columns(&columns->of_tracepoints, 0);
	u32 of_any = of_tracepoints | chosen_columns(&columns->of_samples, 0);

	return (struct perf_wishes){
		.tracepoint_places =
			path ? script_mentions_places(path) : of_tracepoints & COLUMN_OF_IP,
		.lines = path ? script_mentions_lines(path) : of_any & COLUMN_OF_LINE,
		.no_inlined = script->text.hides_inlined,
		.notices = path,
		.perfs_stacks = true,
	};
}

static int run_recorded(struct script *script)
{
	script->reading.perf = wishes_of(script);
	if (script->file)
		catch_interrupt(script->reading.input);

	int status = run_reading(&script->reading, &script->consumer);

	if (!interrupted)
		return status;
	fputs("spoor: interrupted, so the script has seen only a part of the recording\n", stderr);
	return 128 + SIGINT;
}

static int run(struct script *script)
{
	struct trace_options *options = script->reading.shown;
	const struct host_result *result = &script->result;
	const char *path = script->host.argv[0];

	options->capture.follow = FOLLOW_ALL;

	int status =
		script->is_live ? run_session(options, &script->consumer) : run_recorded(script);

	if (path && !status && !result->ended_early && !result->took_events &&
	    script_has_named_handlers(path))
		fprintf(stderr,
			"spoor: warning: no event matched a handler of %s; -g %s writes those that would\n",
			path, script->host.language->name);
	return result->status ?: status;
}

int run_script(int argc, char **argv)
{
	struct trace_options *options = trace_options_new();
	struct script script = {
		{ open_output, .close = close_output },
		{ options, .all_events = true, .clock_times = true },
	};
	struct error error;
	struct parser parser = { "spoor script", help, &error };
	int status = 0;

	if (!parse(&script, &parser, argv) || (!parser.done && !check(&script, &error)))
		status = report_error(&error);
	else if (!parser.done)
		status = run(&script);
	free(script.host.argv ? script.host.argv[0] : NULL);
	free(script.host.argv);
	free(script.output);
	trace_options_free(options);
	return status;
}
