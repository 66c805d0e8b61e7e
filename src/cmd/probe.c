/* spoor probe: saves probes under names, and shows what can be probed. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/probe_target.h"
#include "cmd/saved_events.h"
#include "probe/spec_words.h"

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
	bool dry_run;
	bool replace;
	bool quiet;
	bool verbose;

	struct saved_probes saved;
	struct buffer operands;
	struct buffer report; /* printed once the file is written */
	char *last_added;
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
		command->target.vmlinux = value;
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
	command->replace |= option == 'f';
	command->quiet |= option == 'q';
	command->verbose |= option == 'v';
	command->target.with_globals |= option == OPTION_EXTERNS;
	return true;
}

static void add_quoted(struct buffer *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			buffer_add_char(out, '\\');
		buffer_add_char(out, *text);
	}
}

/* Links and short names are kept, so that the probe follows them to a new version. */
static void add_binary_name(struct buffer *out, const struct spec *spec,
			    const struct binary *binary)
{
	const char *name = spec->binary.text;
	char *real = realpath(name, NULL),
	     *typed = format_string("%.*s.", (int)(basename(name) - name), name);
	char *folder = real && !strcmp(real, binary_path(binary)) ? realpath(typed, NULL) : NULL;
	char *path = format_string("%s%s%s", folder ?: "", folder && folder[1] ? "/" : "",
				   folder ? basename(name) : name);

	add_quoted(out, path, "\\:\"'");
	free(path);
	free(folder);
	free(typed);
	free(real);
}

/* The event as -e would take it from any folder, with its name and for one function only. */
static char *saved_text(const struct found_event *event, size_t count)
{
	const struct spec *spec = event->request.spec;
	const char *rest = spec->text + spec->place.column;
	struct buffer out = { 0 };

	buffer_printf(&out, "%c%sprobe:", spec->kind == SPEC_USER ? 'u' : 'k',
		      spec->is_return && !strchr(spec->place.text, '%') ? "ret" : "");
	if (spec->kind == SPEC_USER)
		add_binary_name(&out, spec, event->request.binary);
	else if (spec->binary.text)
		buffer_printf(&out, "%.*s", (int)strcspn(basename(spec->binary.text), "."),
			      basename(spec->binary.text));
	buffer_printf(&out, "%s%s:%s=", spec->binary.text ? ":" : "", event->place->group,
		      event->place->name);
	if (!spec->name.text && spec->function.text &&
	    (count > 1 || strpbrk(spec->function.text, "*?")) &&
	    !strchr(spec->function.text, '(')) {
		add_quoted(&out, event->place->function, " @;%+");
		rest += spec->function.length;
	}
	for (; rest[skip_spaces(rest, 0)]; rest++)
		buffer_add_char(&out, (char)(strchr("\r\n", *rest) ? ' ' : *rest));
	buffer_add_char(&out, '\0');
	return out.bytes;
}

static void print_sites(const struct found_event *event, const struct point *point)
{
	const struct place *place = event->place;

	printf("%s:%s", place->group, place->name);
	if (place->site_count)
		printf(" has %zu site%s in %s\n", place->site_count,
		       place->site_count > 1 ? "s" : "", binary_path(event->request.binary));
	else
		printf(" is on the kernel's %s\n", place->function);
	for (const struct site *site = place->sites; site < place->sites + place->site_count;
	     site++) {
		printf("  %#" PRIx64 "  ", site->address);
		print_site_name(site);
		if (site->file)
			printf("  %s:%d", site->file, site->line);
		printf("%s%s%s\n", site->inlined ? "  (inlined)" : "",
		       site->ifunc ? "  (IFUNC: the implementation in use will be probed)" : "",
		       site->back_jump_count ? "  (starts a loop)" : "");
	}
	for (size_t i = 0; i < point->field_count; i++)
		printf("  %s: %s\n", point->fields[i].name, point->fields[i].type->name);
}

static bool save_event(struct probe_command *command, const struct found_event *event, size_t count,
		       struct error *error)
{
	char *text = saved_text(event, count);
	bool ok = saved_probes_add(&command->saved, text, command->replace, error);

	free(command->last_added);
	command->last_added = format_string("%s:%s", event->place->group, event->place->name);
	for (size_t i = 0; ok && i < command->saved.count; i++) {
		if (strcmp(command->saved.lines[i].text, text) != 0)
			continue;
		buffer_add_text(&command->report, "Saved ");
		describe_saved_probe(&command->report, &command->saved.lines[i]);
	}
	free(text);
	return ok;
}

static bool add_event(void *context, const struct found_event *event, size_t count,
		      struct error *error)
{
	struct probe_command *command = context;
	struct point *point = point_new(event->request.spec->kind == SPEC_USER ? POINT_USER_PROBE
									       : POINT_KERNEL_PROBE,
					event->place->group, event->place->name);
	struct probe_values values = { 0 };
	bool ok = values_compile(&values, point, &event->request, error);

	if (ok && values.warning)
		fprintf(stderr, "spoor: %s\n", values.warning);
	if (ok && (command->dry_run || command->verbose))
		print_sites(event, point);
	if (ok)
		values_free(&values);
	point_free(point);
	return ok && (command->dry_run || save_event(command, event, count, error));
}

static bool add_probe(struct probe_command *command, const char *text, struct error *error)
{
	const char *start = text + skip_spaces(text, 0);

	if (*start == '%' || !strncmp(start, "usdt:", 5) ||
	    (!strncmp(start, "sdt_", 4) && start[skip_name(start, 0)] == ':'))
		return FAIL(
			error,
			"a USDT probe needs no saving: use -e sdt_PROVIDER:NAME; 'spoor list sdt -x BINARY' shows them");

	struct spec *spec = probe_target_parse(&command->target, text, error);
	bool ok = spec && probe_target_resolve(&command->target, spec, add_event, command, error);

	spec_free(spec);
	return ok;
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
		buffer_printf(&command->report, "%s %s\n",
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
		ok = add_probe(command, action->text, error);
	else if (action->letter == 'd')
		ok = delete_probes(command, action->text, error);
	else if (action->letter == 'L')
		ok = show_lines(target, action->text, error);
	else
		ok = show_variables(target, action->text, error);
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
	if (ok && command->last_added)
		buffer_printf(&command->report, "Use it with: spoor [record] -e %s COMMAND\n",
			      command->last_added);
	if (ok && !command->quiet)
		fputs(buffer_text(&command->report), stdout);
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
	buffer_free(&command.operands);
	buffer_free(&command.report);
	free(command.last_added);
	free(command.actions);
	return ok ? 0 : report_error(&error);
}
