/* -e SYSTEM:NAME, and spoor list tracepoint. */
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scoped.h"
#include "base/text.h"
#include "capture/bpf/preemption.h"
#include "capture/points/tracefs.h"
#include "capture/points/tracepoints.h"
#include "cmd/listing.h"
#include "cmd/messages.h"
#include "cmd/sources/point_sources.h"
#include "event/tracepoint.h"
#include "probe/plan/tracepoint_plan.h"
#include "probe/syntax/spec.h"
#include "syscall/description.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode */

/*
 * The kernel takes tens of milliseconds to let go of each tracepoint. So more of those for system
 * calls than this are served by the two for all calls, whose records are laid out alike. Where
 * a preempted thread would make others skip those of single calls, all of them are.
 */
#define SEPARATE_CALL_LIMIT 3

static const struct {
	const char *prefix;
	const char *all;
} call_ends[] = {
	{ "syscalls:sys_enter_", "raw_syscalls:sys_enter" },
	{ "syscalls:sys_exit_", "raw_syscalls:sys_exit" },
};

struct choice {
	const struct point_requests *requests;
	int tracefs;
	struct source *source;
	bool bundles[ARRAY_SIZE(call_ends)];
	bool has_table[ARRAY_SIZE(call_ends)];
	struct point_step tables[ARRAY_SIZE(call_ends)][1 + SYSCALL_SLOTS];
	bool has_warned;
};

static bool fail_unknown(const struct tracepoint_names *names, const char *text,
			 struct error *error)
{
	const char *event = strchr(text, ':') ?: text;
	struct suggestions suggestions = { text };
	SCOPED_MEMORY char *hint = NULL;

	for (size_t i = 0; i < names->count; i++) {
		suggestions_consider(&suggestions, names->all[i]);
		if (!hint && !strcmp(strchr(names->all[i], ':') ?: "", event))
			hint = format_string("did you mean '%s'?", names->all[i]);
	}

	const char *advice = hint ?: suggestions_hint(&suggestions);

	return text_fail(error, text, 0, strlen(text),
			 advice ?: "'spoor list tracepoint' shows them all",
			 "no tracepoint %s '%s' in this kernel",
			 strpbrk(text, "*?[") ? "matches" : "is named", text);
}

/*
 * A tracepoint that several requests name is recorded once, if it passes any of their filters.
 * Returns false if none names it.
 */
static bool gather_filters(const struct point_requests *requests, const char *name, char **filter)
{
	bool named = false, always = false;

	for (const struct point_request *next = requests->all;
	     next < requests->all + requests->count; next++) {
		if (fnmatch(next->text, name, 0))
			continue;
		named = true;
		always |= !next->filter;

		SCOPED_MEMORY char *earlier = *filter;

		*filter = always    ? NULL
			  : earlier ? format_string("(%s) || (%s)", earlier, next->filter)
				    : copy_string(next->filter);
	}
	return named;
}

/* Returns SYSCALL_SLOTS if the tracepoint is not that of a known call. */
static u32 call_number(const char *name, const char *prefix)
{
	static const char *const renamed[][2] = {
		{ "newstat", "stat" },	 { "newfstat", "fstat" },      { "newlstat", "lstat" },
		{ "newuname", "uname" }, { "sendfile64", "sendfile" }, { "umount", "umount2" },
	};
	const struct call_description *calls = abi_descriptions[ABI_NATIVE].calls;
	u32 number = 0;

	if (!(name = after_prefix(name, prefix)))
		return SYSCALL_SLOTS;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		name = strcmp(name, renamed[i][0]) ? name : renamed[i][1];
	while (number < SYSCALL_SLOTS &&
	       (!calls[number].name || strcmp(calls[number].name, name) != 0))
		number++;
	return number;
}

static bool has_process_ids(const struct point *point)
{
	for (size_t i = 0; strcmp(point->system, "syscalls") != 0 && i < point->field_count; i++) {
		if (!fnmatch("?(*_)@(pid|tgid)", point->fields[i].name, FNM_EXTMATCH))
			return true;
	}
	return false;
}

static void warn_of_host_ids(struct choice *choice, const struct point *point)
{
	struct stat own;

	if (choice->has_warned || !has_process_ids(point) || stat("/proc/self/ns/pid", &own) ||
	    own.st_ino == FIRST_PID_NAMESPACE)
		return;

	SCOPED_MEMORY char *text = format_string(
		"the process ids in the fields of %s are the host's, unlike all others in this trace; run spoor on the host for one numbering",
		point->full_name);

	choice->has_warned = true;
	print_message("%s", text);
	if (choice->requests->events->is_recorded)
		point_engine_warn(choice->requests->engine, text);
}

static void attach(struct choice *choice, const struct point *point, u32 site)
{
	for (size_t end = 0; end < ARRAY_SIZE(call_ends); end++) {
		u32 number = call_number(point->full_name, call_ends[end].prefix);

		if (choice->bundles[end] && number < SYSCALL_SLOTS) {
			choice->tables[end][1 + number].constant = site;
			choice->has_table[end] = true;
			return;
		}
	}
	warn_of_host_ids(choice, point);
	tracepoints_add(choice->source, point, site);
}

static bool attach_tables(struct choice *choice, struct error *error)
{
	for (size_t end = 0; end < ARRAY_SIZE(call_ends); end++) {
		if (!choice->has_table[end])
			continue;

		struct point *point = tracefs_tracepoint(choice->tracefs, call_ends[end].all);
		u32 table = point_engine_add_site(choice->requests->engine, 0, choice->tables[end],
						  ARRAY_SIZE(choice->tables[end]));

		if (!point)
			return FAIL(error, "cannot read the format of %s; name fewer system calls",
				    call_ends[end].all);
		tracepoints_add_for_calls(choice->source, point, table);
		point_free(point);
	}
	return true;
}

static bool add_tracepoint(struct choice *choice, const char *name, const char *filter,
			   struct error *error)
{
	const struct point_requests *requests = choice->requests;
	struct point *point = tracefs_tracepoint(choice->tracefs, name);
	struct point_plan plan;

	if (!point)
		return FAIL(error, "cannot read the format of %s; leave it out", name);
	tracepoint_plan_init(&plan, point);

	bool ok = point_plan_finish(&plan, filter, error);

	if (ok)
		attach(choice, point,
		       add_planned_site(requests, define_kernel_point(requests, point), &plan));
	point_plan_free(&plan);
	point_free(point);
	return ok;
}

/* Refuses a request that matches nothing, and decides which calls are bundled. */
static bool count_matches(struct choice *choice, const struct tracepoint_names *names,
			  struct error *error)
{
	size_t counts[ARRAY_SIZE(call_ends)] = { 0 };

	for (size_t request = 0; request < choice->requests->count; request++) {
		const char *glob = choice->requests->all[request].text;
		bool found = false;

		for (size_t i = 0; i < names->count; i++) {
			if (fnmatch(glob, names->all[i], 0))
				continue;
			found = true;
			for (size_t end = 0; end < ARRAY_SIZE(call_ends); end++)
				counts[end] += starts_with(names->all[i], call_ends[end].prefix);
		}
		if (!found)
			return fail_unknown(names, glob, error);
	}
	for (size_t end = 0; end < ARRAY_SIZE(call_ends); end++)
		choice->bundles[end] =
			counts[end] > (hooks_are_preemptible() ? 0 : SEPARATE_CALL_LIMIT);
	return true;
}

bool add_tracepoints(const struct point_requests *requests, struct error *error)
{
	struct tracepoint_names names = { 0 };
	int tracefs = tracefs_open(error);

	if (tracefs < 0)
		return false;

	struct choice choice = { requests, tracefs, tracepoints_new(requests->engine, tracefs) };
	bool ok = tracefs_list(tracefs, &names, error) && count_matches(&choice, &names, error);

	add_source(requests->capture, choice.source);
	for (size_t i = 0; ok && i < names.count; i++) {
		SCOPED_MEMORY char *filter = NULL;

		if (gather_filters(requests, names.all[i], &filter))
			ok = add_tracepoint(&choice, names.all[i], filter, error);
	}
	tracepoint_names_free(&names);
	return ok && attach_tables(&choice, error);
}

static void list_tracepoint(int tracefs, const char *name)
{
	struct point *point = tracefs_tracepoint(tracefs, name);

	printf("%s(", name);
	for (size_t i = 0; point && i < point->field_count; i++) {
		const char *type = point->fields[i].type->name;
		int length = (int)strcspn(type, "[");

		printf("%s%.*s%s%s%s", i ? ", " : "", length, type,
		       length && type[length - 1] == '*' ? "" : " ", point->fields[i].name,
		       type + length);
	}
	puts(")");
	point_free(point);
}

/* A glob without a colon may match the system or the name. */
static bool is_listed(const char *glob, const char *name)
{
	SCOPED_MEMORY char *system = format_string("%s:*", glob);
	SCOPED_MEMORY char *event = format_string("*:%s", glob);

	return !fnmatch(glob, name, 0) || !fnmatch(system, name, 0) || !fnmatch(event, name, 0);
}

bool list_tracepoints(const struct listing *listing, struct error *error)
{
	struct tracepoint_names names = { 0 };
	const char *glob = listing->glob ?: "*";
	SCOPED_FD int tracefs = tracefs_open(error);
	bool ok = tracefs >= 0 && tracefs_list(tracefs, &names, error), found = false;

	for (size_t i = 0; i < names.count; i++) {
		if (is_listed(glob, names.all[i])) {
			list_tracepoint(tracefs, names.all[i]);
			found = true;
		}
	}
	ok = ok && (found || fail_unknown(&names, glob, error));
	tracepoint_names_free(&names);
	return ok;
}
