/* -e SYSTEM:NAME, and spoor list tracepoint. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/tracefs.h"
#include "capture/tracepoints.h"
#include "cmd/listing.h"
#include "cmd/point_sources.h"
#include "event/tracepoint.h"
#include "probe/spec.h"
#include "probe/tracepoint_plan.h"

static bool fail_unknown(const struct tracepoint_names *names, const char *text,
			 struct error *error)
{
	const char *event = strchr(text, ':') ?: text;
	struct suggestions suggestions = { text };
	char *hint = NULL;

	for (size_t i = 0; i < names->count; i++) {
		suggestions_consider(&suggestions, names->all[i]);
		if (!hint && !strcmp(strchr(names->all[i], ':') ?: "", event))
			hint = format_string("did you mean '%s'?", names->all[i]);
	}
	text_fail(error, text, 0, strlen(text), hint ?: suggestions_hint(&suggestions) ?: "'spoor list tracepoint' shows them all",
		  "no tracepoint %s '%s' in this kernel", strpbrk(text, "*?[") ? "matches" : "is named", text);
	free(hint);
	return false;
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

		char *earlier = *filter;

		*filter = always    ? NULL
			  : earlier ? format_string("(%s) || (%s)", earlier, next->filter)
				    : format_string("%s", next->filter);
		free(earlier);
	}
	return named;
}

static bool add_tracepoint(const struct point_requests *requests, struct source *source,
			   struct point *point, const char *filter, struct error *error)
{
	struct point_plan plan;

	tracepoint_plan_init(&plan, point);

	bool ok = point_plan_finish(&plan, filter, error);

	if (ok)
		tracepoints_add(
			source, point,
			add_planned_site(requests, define_kernel_point(requests, point), &plan));
	point_plan_free(&plan);
	point_free(point);
	return ok;
}

static bool all_match(const struct point_requests *requests, const struct tracepoint_names *names,
		      struct error *error)
{
	for (size_t i = 0; i < requests->count; i++) {
		size_t match = 0;

		while (match < names->count && fnmatch(requests->all[i].text, names->all[match], 0))
			match++;
		if (match == names->count)
			return fail_unknown(names, requests->all[i].text, error);
	}
	return true;
}

bool add_tracepoints(const struct point_requests *requests, struct error *error)
{
	struct tracepoint_names names = { 0 };
	int tracefs = tracefs_open(error);

	if (tracefs < 0)
		return false;

	struct source *source = tracepoints_new(requests->engine, tracefs);
	bool ok = tracefs_list(tracefs, &names, error) && all_match(requests, &names, error);

	add_point_source(requests, source);
	for (size_t i = 0; ok && i < names.count; i++) {
		char *filter = NULL;

		if (!gather_filters(requests, names.all[i], &filter))
			continue;

		struct point *point = tracefs_tracepoint(tracefs, names.all[i]);

		ok = point ? add_tracepoint(requests, source, point, filter, error)
			   : FAIL(error, "cannot read the format of %s; leave it out",
				  names.all[i]);
		free(filter);
	}
	tracepoint_names_free(&names);
	return ok;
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
	char *system = format_string("%s:*", glob), *event = format_string("*:%s", glob);
	bool listed =
		!fnmatch(glob, name, 0) || !fnmatch(system, name, 0) || !fnmatch(event, name, 0);

	free(system);
	free(event);
	return listed;
}

bool list_tracepoints(const struct listing *listing, struct error *error)
{
	struct tracepoint_names names = { 0 };
	const char *glob = listing->glob ?: "*";
	int tracefs = tracefs_open(error);
	bool ok = tracefs >= 0 && tracefs_list(tracefs, &names, error), found = false;

	for (size_t i = 0; i < names.count; i++) {
		if (is_listed(glob, names.all[i])) {
			list_tracepoint(tracefs, names.all[i]);
			found = true;
		}
	}
	ok = ok && (found || fail_unknown(&names, glob, error));
	tracepoint_names_free(&names);
	if (tracefs >= 0)
		close(tracefs);
	return ok;
}
