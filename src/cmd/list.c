/* spoor list: what can be traced. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "cmd/commands.h"
#include "syscall/description.h"

static const char help[] =
	"usage: spoor list [syscall|uring] [--abi=x86_64|i386] [GLOB]\n"
	"\n"
	"  spoor list syscall 'open*'    names, numbers, classes and signatures\n"
	"  spoor list syscall %network   the calls of one class\n"
	"  spoor list uring              the operations of io_uring\n";

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct call_description *const *)a)->name,
		      (*(const struct call_description *const *)b)->name);
}

/* Returns true if the glob matches the call's name, or names one of its classes. */
static bool list_call(const struct call_description *call, size_t number, const char *glob)
{
	struct buffer classes = { 0 };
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
	buffer_free(&classes);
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
	if (fflush(stdout))
		return FAIL(error, "cannot write the list: %s", strerror(errno));
	return found || FAIL(error, "no system call matches '%s'; try a wider glob, such as '*%s*'",
			     glob, glob);
}

int run_list(int argc, char **argv)
{
	enum abi abi = ABI_X86_64;
	const char *glob = NULL;
	bool uring = argc > 1 && !strcmp(argv[1], "uring");
	struct error error;

	for (int i = 1 + (uring || (argc > 1 && !strcmp(argv[1], "syscall"))); i < argc; i++) {
		if (!strcmp(argv[i], "-h") || !strcmp(argv[i], "--help"))
			return fputs(help, stdout) < 0;
		if (!strcmp(argv[i], "--abi=i386")) {
			abi = ABI_I386;
		} else if (*argv[i] != '-' && !glob) {
			glob = argv[i];
		} else if (strcmp(argv[i], "--abi=x86_64") != 0) {
			error_set(&error, "unexpected '%s'; see 'spoor list --help'", argv[i]);
			return report_error(&error);
		}
	}
	return list_calls(abi, uring, glob ?: "*", &error) ? 0 : report_error(&error);
}
