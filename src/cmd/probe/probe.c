/* spoor probe: saves probes under names, and shows what can be probed. */
#include <errno.h>

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/probe/saved_events.h"
#include "cmd/probe/target.h"

static const char help[] =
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
	"FUNCTION stands for all versions of its symbol, and FUNCTION@VERSION for one\n"
	"\n"
	"Where to look: the running kernel, unless one of these is given\n"
	"  -x, --exec BINARY      a program or a library, by path or short name (libc)\n"
	"  -m, --module NAME      a kernel module;  -k, --vmlinux FILE  the kernel's debug information\n"
	"  -s, --source FOLDER    where the source files are now\n"
	"What to do; nothing here needs root\n"
	"  -a, --add SPEC         save a probe; may be repeated.  -f  replace one of the same name\n"
	"  -n, --dry-run          show its sites and values, and save nothing\n"
	"  -l, --list [GLOB]      the saved probes;  -d, --del GLOB  delete some\n"
	"  -L, --line WHERE       FUNCTION or FILE, with an optional :FIRST, :FIRST-LAST or :FIRST+COUNT\n"
	"  -V, --vars PLACE       variables and their types;  --externs  globals too\n"
	"  -F, --funcs [GLOB]     functions\n"
	"  -q, --quiet            print only errors when saving or deleting\n"
	"\n"
	"Probes are saved in ~/.config/spoor/probes, or in $SPOOR_PROBES.\n";

enum {
	OPTION_EXTERNS = FIRST_LONG_OPTION
};

static const struct option long_options[] = {
	{ "exec", required_argument, NULL, 'x' },
	{ "module", required_argument, NULL, 'm' },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "source", required_argument, NULL, 's' },
	{ "add", required_argument, NULL, 'a' },
	{ "force", no_argument, NULL, 'f' },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "definition", required_argument, NULL, 'D' },
	{ "list", optional_argument, NULL, 'l' },
	{ "del", required_argument, NULL, 'd' },
	{ "line", required_argument, NULL, 'L' },
	{ "vars", required_argument, NULL, 'V' },
	{ "externs", no_argument, NULL, OPTION_EXTERNS },
	{ "funcs", optional_argument, NULL, 'F' },
	{ "filter", required_argument, NULL, 'g' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'v' },
	{ 0 },
};

/* -a, -d, -L or -V, with the -x that came before it, if any. */
struct action {
	int letter;
	const char *text;
	const char *program;
};

struct probe_command {
	struct probe_target target;
	struct action *actions;
	size_t action_count;
	int listing; /* 'l', 'F' or 0 */
	const char *glob;
	const char *vmlinux;
	bool dry_run;
	bool quiet;
	bool with_globals;

	struct saved_probes saved;
	struct probe_adding adding;
	struct buffer operands;
};

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct probe_command *command = context;

	switch (option) {
	case 'x':
		command->target.program = value;
		break;
	case 'm':
		command->target.module = value;
		break;
	case 'k':
		command->vmlinux = value;
		break;
	case 's':
		command->target.source_folder = value;
		break;
	case 'l':
	case 'F':
	case 'g':
		command->listing = option == 'g' ? command->listing : option;
		command->glob = value ?: command->glob;
		break;
	case 'a':
	case 'D':
	case 'd':
	case 'L':
	case 'V':
		APPEND(command->actions, command->action_count,
		       ((struct action){ option == 'D' ? 'a' : option, value,
					 command->target.program }));
		break;
	default:
		break;
	}
	command->dry_run |= option == 'n' || option == 'D';
	command->adding.replace |= option == 'f';
	command->quiet |= option == 'q';
	command->adding.shows_sites |= option == 'v' || command->dry_run;
	command->with_globals |= option == OPTION_EXTERNS;
	return true;
}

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
			      command->dry_run ? "Would delete" : "Deleted", saved->lines[i].event);
		saved_probes_remove(saved, i);
	}
	return saved->count < before || !strcmp(glob, "*") ||
	       saved_probes_fail_unmatched(saved, glob, error);
}

static bool run_action(struct probe_command *command, const struct action *action,
		       struct error *error)
{
	struct probe_target *target = &command->target, given = *target;
	bool ok;

	target->program = action->program ?: given.program;
	if (action->letter == 'a')
		ok = add_probe(&command->adding, target, action->text, error);
	else if (action->letter == 'd')
		ok = delete_probes(command, action->text, error);
	else if (action->letter == 'L')
		ok = show_lines(target, action->text, error);
	else
		ok = show_variables(target, action->text, command->with_globals, error);
	probe_target_close(target);
	*target = given;
	return ok;
}

/* The file changes only if every action works. */
static bool run_actions(struct probe_command *command, struct error *error)
{
	bool reads = false;

	for (size_t i = 0; i < command->action_count; i++)
		reads |= command->actions[i].letter == 'd' ||
			 (command->actions[i].letter == 'a' && !command->dry_run);

	bool writes = reads && !command->dry_run;
	bool ok = !reads || saved_probes_open(&command->saved, writes, error);

	for (size_t i = 0; ok && i < command->action_count; i++)
		ok = run_action(command, &command->actions[i], error);
	ok = ok && (!writes || saved_probes_write(&command->saved, error));
	if (ok && command->adding.last_event)
		buffer_printf(&command->adding.report,
			      "Use it with: spoor [record] -e %s COMMAND\n",
			      command->adding.last_event);
	if (ok && !command->quiet)
		fputs(buffer_text(&command->adding.report), stdout);
	if (reads)
		saved_probes_close(&command->saved);
	return ok;
}

static bool run(struct probe_command *command, char **operands, struct error *error)
{
	/* As in perf, a spec may be given as several words. */
	for (; operands && *operands; operands++)
		buffer_printf(&command->operands, "%s%s", command->operands.size ? " " : "",
			      *operands);

	const char *words = command->operands.size ? buffer_text(&command->operands) : NULL;

	command->target.kernel = running_kernel_new(command->vmlinux);
	command->adding.saved = command->dry_run ? NULL : &command->saved;
	if (command->target.program && command->target.module)
		return FAIL(error, "-x names a program and -m a kernel module; give only one");
	if (command->listing && command->action_count)
		return FAIL(error,
			    "--list and -F cannot go with -a, -d, -L or -V; run them one by one");
	if (command->listing == 'l')
		return list_saved_probes(words ?: command->glob, error);
	if (command->listing)
		return show_functions(&command->target, words ?: command->glob ?: "*", error);
	if (words && command->action_count &&
	    command->actions[command->action_count - 1].letter != 'a')
		return FAIL(
			error,
			"unexpected '%s'; put quotes around a glob, and -a before a probe to save",
			words);
	if (words && command->action_count)
		return FAIL(error, "unexpected '%s'; put quotes around a probe and its values",
			    words);
	if (words)
		APPEND(command->actions, command->action_count, ((struct action){ 'a', words }));
	if (!command->action_count)
		return FAIL(
			error,
			"name a probe, or one of --list, -d, -L, -V and -F; see 'spoor probe --help'");
	return run_actions(command, error);
}

int run_probe(int argc, char **argv)
{
	struct error error;
	struct probe_command command = { 0 };
	struct parser parser = { "spoor probe", help, &error };
	struct grammar grammar = { "x:m:k:s:a:fnD:l::d:L:V:F::qv", long_options, NULL, take_option,
				   &command };
	bool ok = parse_options(&parser, &grammar, 1, argc, argv) &&
		  (parser.done || run(&command, parser.operands, &error));

	if (fflush(stdout) && ok)
		ok = FAIL(&error, "cannot write the output: %s", strerror(errno));
	probe_target_close(&command.target);
	if (command.target.kernel)
		running_kernel_free(command.target.kernel);
	buffer_free(&command.operands);
	buffer_free(&command.adding.report);
	free(command.adding.last_event);
	free(command.actions);
	return ok ? 0 : report_error(&error);
}
