#include "query/span_pairs.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "event/fields.h"
#include "event/mark.h"

/* A probe may be spelt as for -e; its events are named after the last part. */
static char *name_in(const char *text)
{
	const char *colon = strchr(text, ':');
	bool is_probe = starts_with(text, "usdt:") || starts_with(text, "uprobe:") ||
			starts_with(text, "kprobe:");
	bool is_return = starts_with(text, "uretprobe:") || starts_with(text, "kretprobe:");
	const char *name = is_probe || is_return ? strrchr(colon, ':') + 1 : text;
	const char *percent = strstr(name, "%return") ?: strchrnul(name, ' ');

	return format_string("%.*s%s", (int)(percent - name), name,
			     is_return || *percent == '%' ? "__return" : "");
}

static struct span_edge parse_edge(const char *start, const char *end)
{
	struct span_edge edge = { format_string("%.*s", (int)(end - start), start) };

	edge.is_mark = starts_with(edge.text, "mark:");
	edge.name = edge.is_mark ? format_string("%s", edge.text + strlen("mark:"))
				 : name_in(edge.text);
	return edge;
}

bool span_pair_check(const char *text, struct error *error)
{
	const char *comma = strchr(text, ',');

	if (!comma || comma == text || !comma[1] || strchr(comma + 1, ','))
		return FAIL(
			error,
			"bad span '%s'; name two events as START,END, such as accept4,close or sdt_python:gc__start,sdt_python:gc__done",
			text);
	return true;
}

struct span_pair span_pair_of(const char *text)
{
	const char *comma = strchr(text, ',');
	struct span_pair pair = { text, parse_edge(text, comma),
				  parse_edge(comma + 1, strchr(comma, '\0')) };

	pair.same_thread =
		strstr(pair.end.name, "__return") || !strcmp(pair.start.name, pair.end.name);
	return pair;
}

void span_pair_free(struct span_pair *pair)
{
	free(pair->start.text);
	free(pair->start.name);
	free(pair->end.text);
	free(pair->end.name);
}

/* The group, or the "sdt_" before it, may be left out. */
static bool names_point(const char *name, const char *full_name)
{
	const char *colon = strchr(full_name, ':');

	return !strcmp(name, full_name) || (colon && !strcmp(name, colon + 1)) ||
	       (starts_with(full_name, "sdt_") && !strcmp(name, full_name + strlen("sdt_")));
}

static bool names_mark(const char *pattern, const struct event *event)
{
	struct mark mark;

	if (mark_kind_of(event) != MARK_MESSAGE)
		return false;
	mark_read(event, &mark);
	return !strcmp(pattern, mark.text) || !fnmatch(pattern, mark.text, 0);
}

static bool matches(struct span_edge *edge, const struct event *event, enum event_kind call_kind)
{
	bool found = false;

	if (edge->is_mark)
		found = event->kind == EVENT_MARK && names_mark(edge->name, event);
	else if (event->kind == EVENT_POINT)
		found = names_point(edge->name, event_name(event));
	else if (event->kind == call_kind || event->kind == EVENT_SIGNAL)
		found = !strcmp(edge->name, event_name(event));
	edge->seen |= found;
	return found;
}

bool span_pair_starts(struct span_pair *pair, const struct event *event)
{
	return matches(&pair->start, event, EVENT_CALL_ENTRY);
}

bool span_pair_ends(struct span_pair *pair, const struct event *event)
{
	return matches(&pair->end, event, EVENT_CALL_END) &&
	       (event->kind != EVENT_CALL_END || event->call->state <= CALL_NEVER_RETURNED);
}
