/* spoor probe: saves probes under names, and shows what can be probed. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/commands.h"
#include "cmd/messages.h"
#include "cmd/probe/saved_events.h"
#include "cmd/probe/target.h"

static const char usage[] =
	"usage: spoor probe [-x BINARY] SPEC | -n SPEC | -L WHERE | -V WHERE | -F [GLOB]\n"
	"       spoor probe --list [GLOB] | -d GLOB\n"
	"\n"
	"  spoor probe -x ./app -L parse               its source, with the lines that can be probed\n"
	"  spoor probe -x ./app -V parse:12            the variables there\n"
	"  spoor probe -x ./app 'got=parse:12 req->id' save a probe...\n"
	"  spoor -e probe_app:got ./app                ...and use it\n"
	"  spoor -e 'uprobe:./app:parse:12 req->id' ./app    or use one without saving it\n"
	"\n"
	"SPEC is [[GROUP:]NAME=]PLACE [[NAME=]VALUE[:TYPE]]...\n"
	"PLACE is FUNCTION[@FILE][+OFFSET|:LINE|%return|;PATTERN], FILE:LINE, FILE;PATTERN or 0xADDRESS\n"
	"FUNCTION stands for all versions of its symbol, and FUNCTION@VERSION for one\n";

static const char epilogue[] = "Probes are saved in ~/.config/spoor/probes, or in $SPOOR_PROBES.\n";

struct probe_command {
	const struct probe_options *options;
	struct probe_target target;
	struct saved_probes saved;
	struct probe_adding adding;
};

static bool delete_probes(struct probe_command *command, const char *glob, struct error *error)
{
	struct saved_probes *saved = &command->saved;
	size_t before = saved->count;

	for (size_t i = 0; i < saved->count;) {
		if (!saved_line_matches(&saved->lines[i], glob)) {
			i++;
			continue;
		}
		buffer_printf(&command->adding.report, "%s %s\n",
			      command->options->dry_run ? "Would delete" : "Deleted",
			      saved->lines[i].event);
		saved_probes_remove(saved, i);
	}
	return saved->count < before || !strcmp(glob, "*") ||
	       saved_probes_fail_unmatched(saved, glob, error);
}

static bool run_action(struct probe_command *command, const struct probe_action *action,
		       struct error *error)
{
	struct probe_target target = command->target;
	bool ok;

	target.program = action->program ?: target.program;
	if (action->letter == 'a')
		ok = add_probe(&command->adding, &target, action->text, error);
	else if (action->letter == 'd')
		ok = delete_probes(command, action->text, error);
	else if (action->letter == 'L')
		ok = show_lines(&target, action->text, error);
	else
		ok = show_variables(&target, action->text, command->options->with_globals, error);
	probe_target_close(&target);
	return ok;
}

/* The file changes only if every action works. */
static bool run_actions(struct probe_command *command, bool quiet, struct error *error)
{
	const struct probe_options *options = command->options;
	struct probe_adding *adding = &command->adding;
	bool reads = false;

	for (size_t i = 0; i < options->action_count; i++)
		reads |= options->actions[i].letter == 'd' ||
			 (options->actions[i].letter == 'a' && !options->dry_run);

	bool writes = reads && !options->dry_run;
	bool ok = !reads || saved_probes_open(&command->saved, writes, error);

	*adding =
		(struct probe_adding){ options->dry_run ? NULL : &command->saved, options->replaces,
				       options->shows_sites || options->dry_run };
	for (size_t i = 0; ok && i < options->action_count; i++)
		ok = run_action(command, &options->actions[i], error);
	ok = ok && (!writes || saved_probes_write(&command->saved, error));
	if (ok && adding->last_event)
		buffer_printf(&adding->report, "Use it with: spoor [record] -e %s COMMAND\n",
			      adding->last_event);
	if (ok && !quiet)
		fputs(buffer_text(&adding->report), stdout);
	if (reads)
		saved_probes_close(&command->saved);
	buffer_free(&adding->report);
	free(adding->last_event);
	return ok;
}

static bool settle(struct run_plan *plan, struct error *error)
{
	struct probe_options *probe = &plan->probe;
	const char *words = *plan->operands;

	/* As in perf, a spec may be given as several words. */
	for (size_t i = 1; i < plan->operand_count; i++)
		words = arena_format(&plan->arena, "%s %s", words, plan->operands[i]);
	words = words && *words ? words : NULL;
	probe->glob = words ?: probe->glob;
	if (probe->program && probe->module)
		return FAIL(error, "-x names a program and -m a kernel module; give only one");
	if (probe->listing)
		return !probe->action_count ||
		       FAIL(error,
			    "--list and -F cannot go with -a, -d, -L or -V; run them one by one");
	if (words && probe->action_count)
		return FAIL(error, "unexpected '%s'; put quotes around %s", words,
			    probe->actions[probe->action_count - 1].letter == 'a'
				    ? "a probe and its values"
				    : "a glob, and -a before a probe to save");
	if (words)
		ARENA_APPEND(&plan->arena, probe->actions, probe->action_count,
			     (struct probe_action){ 'a', words });
	return probe->action_count ||
	       FAIL(error,
		    "name a probe, or one of --list, -d, -L, -V and -F; see 'spoor probe --help'");
}

static int run(const struct run_plan *plan)
{
	const struct probe_options *options = &plan->probe;
	struct running_kernel *kernel = running_kernel_new(plan->events.vmlinux);
	struct probe_command command = {
		options, { options->program, options->module, plan->events.source_folder, kernel }
	};
	struct error error;
	bool ok;

	if (options->listing == 'l')
		ok = list_saved_probes(options->glob, &error);
	else if (options->listing)
		ok = show_functions(&command.target, options->glob ?: "*", &error);
	else
		ok = run_actions(&command, plan->quiet, &error);
	if (fflush(stdout) && ok)
		ok = FAIL(&error, "cannot write the output: %s", strerror(errno));
	probe_target_close(&command.target);
	running_kernel_free(kernel);
	return exit_status(ok, &error);
}

const struct subcommand probe_subcommand = {
	"probe", PROBE, usage, epilogue, .settle = settle, run
};
