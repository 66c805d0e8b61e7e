/* spoor script: prints events as perf script does, or gives them to a Python or Perl script. */
#include <stdio.h>
#include <unistd.h>

#include "base/inherited.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/run/interrupt_guard.h"
#include "cmd/run/reading.h"
#include "cmd/run/session.h"
#include "script/host.h"
#include "script/skeleton.h"

static const char usage[] =
	"usage: spoor script [-i FILE] [FILTERS] [-s SCRIPT [ARG]... | -g python|perl]\n"
	"       spoor script [-s SCRIPT [ARG]...] [-e EVENT]... {-- COMMAND... | -p PID | --cgroup PATH | --all}\n"
	"\n"
	"  spoor script                           trace.data or perf.data, as perf script's text\n"
	"  spoor script -g python                 write spoor-script.py, with a handler for each event\n"
	"  spoor script -s spoor-script.py        run it\n"
	"  spoor script -s syscall-counts.py      one of perf's own scripts, if perf is installed\n"
	"  spoor script -s x.pl -e openat -- ls   live, with the options of 'spoor record'\n";

struct script {
	struct consumer consumer;
	struct host_options host;
	struct host_result result;
	struct interrupt_guard guard;
};

static volatile sig_atomic_t interrupted;

static const char *call_name(u64 abi, u64 number)
{
	return abi < ABI_COUNT && number < SYSCALL_SLOTS ? abi_descriptions[abi].calls[number].name
							 : NULL;
}

static void guard_end(void *context)
{
	struct script *script = context;

	interrupt_guard_start(&script->guard, script->consumer.interrupts, ECHO_TIME, 0);
}

static struct sink *open_script(struct script *script, struct error *error)
{
	const struct run_plan *plan = script->consumer.plan;
	struct host_options *host = &script->host;

	*host = (struct host_options){
		plan->script.language,	plan->script.argv, plan->script.text.raw_calls,
		plan->text.style.paths, call_name,	   &interrupted
	};
	if (plan->subcommand == SCRIPT)
		return host_new(host, script->consumer.info, &script->result, error);
	inherited_keep(STDOUT_FILENO);
	for (char **word = host->argv; *word; word++)
		inherited_keep_named(*word);
	host->note_end = guard_end;
	host->context = script;

	struct sink *sink = host_new(host, script->consumer.info, &script->result, error);

	if (!sink || !script->result.ended_early)
		return sink;
	if (sink->finish(sink, error))
		error_set(error, "%s ended before tracing began, so nothing was started",
			  host->argv[0]);
	return NULL;
}

static struct sink *open_output(struct consumer *consumer, struct error *error)
{
	const struct script_options *options = &consumer->plan->script;

	if (options->file)
		return open_script(container_of(consumer, struct script, consumer), error);
	if (options->skeleton)
		return skeleton_new(options->skeleton, consumer->plan->output.path,
				    options->text.raw_calls, consumer->info);
	if (!consumer_open_stream(consumer, error))
		return NULL;
	return perf_text_with(&options->text, consumer->info, &consumer->stream);
}

static bool close_output(struct consumer *consumer, struct error *error)
{
	interrupt_guard_stop(&container_of(consumer, struct script, consumer)->guard);
	return true;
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
		    (strcspn(word, "=") == strlen(name) && starts_with(word, name)))
			return true;
	}
	return false;
}

/*
 * After "--" comes the command. With -i, or if they start with a dash, the words are the script's,
 * as in perf, and a second "--" comes before any command.
 */
static void split_words(struct run_plan *plan, char **words)
{
	char **rest = cut_at_dashes(words);
	bool has_input = has_option(words, 'i', "--input");
	bool are_arguments = rest && (has_input || !*rest || **rest == '-');
	char **command = !are_arguments ? rest : has_input ? NULL : cut_at_dashes(rest);

	plan->target.command.argv = command && *command ? command : NULL;
	plan->script.late_words = are_arguments ? rest : NULL;
	if (!has_input && (command || has_option(words, 'p', "--attach") ||
			   has_option(words, 'a', "--all") || has_option(words, 0, "--cgroup")))
		plan->subcommand = LIVE_SCRIPT;
}

/* Leaves room for the script's path. */
static char **gather_arguments(struct run_plan *plan)
{
	char **argv = NULL;
	size_t count = 0;

	ARENA_APPEND(&plan->arena, argv, count, NULL);
	for (char **word = plan->operands; *word; word++)
		ARENA_APPEND(&plan->arena, argv, count, *word);
	for (char **word = plan->script.late_words; word && *word; word++)
		ARENA_APPEND(&plan->arena, argv, count, *word);
	ARENA_APPEND(&plan->arena, argv, count, NULL);
	return argv;
}

static bool check(const struct run_plan *plan, struct error *error)
{
	const struct script_options *script = &plan->script;

	if (script->file && script->skeleton)
		return FAIL(error, "-g writes a script and -s runs one; give only one of them");
	if (script->argv[1] && !script->file)
		return FAIL(
			error,
			"unexpected '%s'; name a script with -s, a recording with -i, or put -- before a command",
			script->argv[1]);
	if ((script->file || script->skeleton) &&
	    (script->fields_given || script->text.relative_times))
		return FAIL(error, "%s is for the plain text; leave it out with -s and -g",
			    script->fields_given ? "-F" : "--reltime");
	return !script->file || !plan->output.path ||
	       FAIL(error, "a script writes to standard output; use > in place of -o");
}

static bool settle_files(struct run_plan *plan, struct error *error)
{
	struct script_options *script = &plan->script;

	if (script->skeleton && !plan->output.path)
		plan->output.path =
			arena_format(&plan->arena, "spoor-script%s", script->skeleton->extension);
	if (!script->file)
		return !script->skeleton || skeleton_may_replace(plan->output.path, error);

	SCOPED_MEMORY char *path = find_script(script->file, &script->language, error);

	script->argv[0] = path ? arena_format(&plan->arena, "%s", path) : NULL;
	return script->argv[0];
}

static void settle_perf_data(struct run_plan *plan)
{
	const struct perf_text_options *text = &plan->script.text;
	const char *path = plan->script.argv[0];
	u32 of_tracepoints = chosen_columns(&text->columns.of_tracepoints, 0);
	u32 of_any = of_tracepoints | chosen_columns(&text->columns.of_samples, 0);

	plan->reading.perf = (struct perf_reading){
		.tracepoint_places =
			path ? script_mentions_places(path) : of_tracepoints & COLUMN_OF_IP,
		.lines = path ? script_mentions_lines(path) : of_any & COLUMN_OF_LINE,
		.no_inlined = text->hides_inlined,
		.notices = path,
	};
}

static bool settle(struct run_plan *plan, struct error *error)
{
	plan->script.argv = gather_arguments(plan);
	plan->script.text.hides_stacks = plan->stacks.hidden;
	if (plan->subcommand == LIVE_SCRIPT)
		return check(plan, error) && settle_live(plan, error) && settle_files(plan, error);
	if (!check(plan, error) || !settle_files(plan, error))
		return false;
	settle_perf_data(plan);
	plan->script.text.frame_limit = plan->stacks.frame_limit;
	plan->reading.all_events = plan->reading.clock_times = true;
	return settle_reading(plan, error);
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

static int run_recorded(struct consumer *consumer)
{
	if (consumer->plan->script.file)
		catch_interrupt(consumer->plan->reading.input);

	int status = run_reading(consumer);

	if (!interrupted)
		return status;
	fputs("spoor: interrupted, so the script has seen only a part of the recording\n", stderr);
	return 128 + SIGINT;
}

static int run(const struct run_plan *plan)
{
	struct script script = { { plan, open_output, close_output } };
	const char *path = plan->script.argv[0];
	int status = (plan->subcommand & LIVE ? run_session : run_recorded)(&script.consumer);

	if (path && !status && !script.result.ended_early && !script.result.took_events &&
	    script_has_named_handlers(path))
		fprintf(stderr,
			"spoor: warning: no event matched a handler of %s; -g %s writes those that would\n",
			path, plan->script.language->name);
	return script.result.status ?: status;
}

const struct subcommand script_subcommand = { "script",	   SCRIPT, usage, NULL,
					      split_words, settle, run };
