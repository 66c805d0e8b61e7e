#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program_name.h"
#include "capture/process/reaper.h"
#include "cmd/commands.h"
#include "cmd/messages.h"
#include "cmd/options/parser.h"

static const struct subcommand *const subcommands[] = {
	&trace_subcommand,   &record_subcommand, &report_subcommand,
	&summary_subcommand, &script_subcommand, &export_subcommand,
	&probe_subcommand,   &list_subcommand,	 &doctor_subcommand,
};

/* Keeps spoor's own files off the standard numbers. A command still finds them closed. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static void print_help(const struct subcommand *subcommand, enum subcommand_bit bit)
{
	fputs(subcommand->usage, stdout);
	describe_options(bit);
	if (subcommand->epilogue)
		printf("\n%s", subcommand->epilogue);
}

struct settled_run {
	const struct subcommand *subcommand;
	const struct run_plan *plan;
};

static int call_subcommand(void *context)
{
	const struct settled_run *run = context;

	return run->subcommand->run(run->plan);
}

/* With -D, this process and its children become the command's. */
static int run_settled(const struct subcommand *subcommand, const struct run_plan *plan)
{
	if (plan->target.command.daemon)
		return subcommand->run(plan);
	return reaper_run_main(call_subcommand, &(struct settled_run){ subcommand, plan });
}

/* Does what the words ask, and returns spoor's exit status. */
static int run_words(const struct subcommand *subcommand, struct run_plan *plan, char **words)
{
	struct error error;
	bool ok = true;

	plan->name = subcommand->bit == TRACE
			     ? "spoor"
			     : arena_format(&plan->arena, "spoor %s", subcommand->name);
	if (subcommand->split)
		subcommand->split(plan, words);
	if (!parse_options(plan, words, &error))
		ok = false;
	else if (plan->shows_help)
		print_help(subcommand, plan->subcommand);
	else if (plan->shows_version)
		puts("spoor " SPOOR_VERSION);
	else if (plan->lists_options)
		list_options(plan);
	else if (!plan->only_checks && (ok = subcommand->settle(plan, &error)))
		return run_settled(subcommand, plan);
	return exit_status(ok, &error);
}

int main(int argc, char **argv)
{
	const struct subcommand *named = NULL;

	fill_standard_descriptors();
	for (size_t i = 0; argc > 1 && !runs_as_strace() && i < ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(argv[1], subcommands[i]->name))
			named = subcommands[i];
	}

	const struct subcommand *subcommand = named ?: &trace_subcommand;
	struct run_plan *plan = run_plan_new(subcommand->bit);
	int status = run_words(subcommand, plan, argv + !!argc + !!named);

	run_plan_free(plan);
	return status;
}
