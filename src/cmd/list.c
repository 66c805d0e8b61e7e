/* spoor list: what can be traced. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/messages.h"
#include "cmd/probe/saved_events.h"
#include "syscall/description.h"

static const char usage[] =
	"usage: spoor list [syscall|uring|tracepoint|sdt|probe] [OPTIONS] [GLOB]\n"
	"\n"
	"  spoor list syscall 'open*'      names, numbers, classes and signatures\n"
	"  spoor list syscall %network     the calls of one class\n"
	"  spoor list uring                the operations of io_uring\n"
	"  spoor list tracepoint 'tcp:*'   the kernel's tracepoints, with their fields\n"
	"  spoor list sdt -x BINARY        USDT probes, with their arguments\n"
	"  spoor list probe                the probes that 'spoor probe' has saved\n";

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct call_description *const *)a)->name,
		      (*(const struct call_description *const *)b)->name);
}

/* Returns true if the glob matches the call's name, or names one of its classes. */
static bool list_call(const struct call_description *call, size_t number, const char *glob)
{
	SCOPED_BUFFER struct buffer classes = { 0 };
	bool matched = !fnmatch(glob, call->name, 0);

	for (size_t i = 0; call_class_names[i]; i++) {
		if (call->classes >> i & 1) {
			buffer_printf(&classes, "%s%%%s", classes.size ? "," : "",
				      call_class_names[i]);
			matched |= *glob == '%' && !strcmp(glob + 1, call_class_names[i]);
		}
	}
	if (matched)
		printf("%-24s %3zu  %-24s %s\n", call->name, number,
		       classes.size ? buffer_text(&classes) : "-", call->signature);
	return matched;
}

static bool list_calls(enum abi abi, bool uring, const char *glob, struct error *error)
{
	const struct call_description *calls = abi_descriptions[abi].calls, *sorted[CALL_SLOTS];
	size_t count = 0;
	bool found = false;
	size_t first = uring ? URING_FIRST_SLOT : 0;

	for (size_t slot = first; slot < (uring ? CALL_SLOTS : SYSCALL_SLOTS); slot++) {
		if (calls[slot].name)
			sorted[count++] = &calls[slot];
	}
	qsort(sorted, count, sizeof(const struct call_description *), by_name);
	for (size_t i = 0; i < count; i++)
		found |= list_call(sorted[i], sorted[i] - calls - first, glob);

	return found || FAIL(error, "no system call matches '%s'; try a wider glob, such as '*%s*'",
			     glob, glob);
}

static bool list_syscalls(const struct listing *listing, struct error *error)
{
	return list_calls(listing->abi, false, listing->glob ?: "*", error);
}

static bool list_operations(const struct listing *listing, struct error *error)
{
	return list_calls(listing->abi, true, listing->glob ?: "*", error);
}

static bool list_probes(const struct listing *listing, struct error *error)
{
	return list_saved_probes(listing->glob ?: "*", error);
}

static const struct kind {
	const char *name;
	const char *prefix; /* of a glob that asks for this kind */
	bool (*list)(const struct listing *listing, struct error *error);
} kinds[] = {
	{ "syscall", NULL, list_syscalls },
	{ "uring", NULL, list_operations },
	{ "sdt", "sdt_", list_sdt },
	{ "probe", "probe", list_probes },
	{ "tracepoint", "", list_tracepoints },
};

static const struct kind *kind_named(const char *name)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (!strcmp(kind->name, name))
			return kind;
	}
	return NULL;
}

static const struct kind *kind_implied(const struct listing *listing)
{
	if (listing->binary || listing->pid)
		return kind_named("sdt");
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (listing->glob && strchr(listing->glob, ':') && kind->prefix &&
		    starts_with(listing->glob, kind->prefix))
			return kind;
	}
	return kinds;
}

static bool settle(struct run_plan *plan, struct error *error)
{
	struct listing *listing = &plan->listing;
	const struct kind *kind = plan->operand_count ? kind_named(*plan->operands) : NULL;
	char **rest = plan->operands + !!kind;

	if (rest[0] && rest[1])
		return FAIL(error, "unexpected '%s'; see 'spoor list --help'", rest[1]);
	listing->glob = rest[0];
	listing->list = (kind ?: kind_implied(listing))->list;
	return listing->list == list_sdt || (!listing->binary && !listing->pid) ||
	       FAIL(error, "-x and -p are for 'spoor list sdt'");
}

static int run(const struct run_plan *plan)
{
	struct error error;
	bool ok = plan->listing.list(&plan->listing, &error) &&
		  (!fflush(stdout) || FAIL(&error, "cannot write the list: %s", strerror(errno)));

	return exit_status(ok, &error);
}

const struct subcommand list_subcommand = { "list", LIST, usage, .settle = settle, run };
