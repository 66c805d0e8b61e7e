#include "cmd/options/event_names.h"

#include <stdlib.h>

#include "base/memory.h"

static bool name_calls(struct trace_options *options, const char *list, struct error *error)
{
	struct call_set *traced = &options->catalog.traced, named;

	if (!call_set_parse(&named, list, error))
		return false;

	/* As in strace, the last list of calls counts; but -e uring goes beside it. */
	bool names_uring = call_set_has_any(&named, URING_FIRST_SLOT, CALL_SLOTS);

	options->events.uring_named |= names_uring && *list != '!' && strcmp(list, "all") != 0;
	if (names_uring)
		call_set_copy(traced, &named, URING_FIRST_SLOT, CALL_SLOTS);
	if (!names_uring || call_set_has_any(&named, 0, URING_FIRST_SLOT))
		call_set_copy(traced, &named, 0, URING_FIRST_SLOT);
	return true;
}

static bool is_spelt_out(const char *text)
{
	static const char *const prefixes[] = { "uprobe:", "uretprobe:", "kprobe:", "kretprobe:",
						"usdt:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(text, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

/* Returns false if the item is for the list of calls. */
static bool name_other(struct event_options *events, const char *item)
{
	if (!strcmp(item, "marks"))
		return events->marks = events->sets_marker = true;
	if (!strcmp(item, "sched"))
		return events->scheduling = true;
	if (!strcmp(item, "faults") || !strcmp(item, "page-faults"))
		return events->faults = true;
	if (strcmp(item, "cpu-clock") != 0 && (!strchr(item, ':') || strchr("/?!", *item)))
		return false;
	APPEND(events->points, events->point_count,
	       (struct point_request){ format_string("%s", item) });
	return true;
}

bool name_events(struct trace_options *options, const char *list, struct error *error)
{
	struct event_options *events = &options->events;
	struct buffer calls = { 0 };
	bool has_calls = false;

	if (!events->named)
		call_set_fill(&options->catalog.traced, false);
	events->named = true;
	events->latest_points = events->point_count;
	for (const char *next = list, *end; next; next = *end ? end + 1 : NULL) {
		const char *start = next + strspn(next, " \t");

		end = strchrnul(start, is_spelt_out(start) ? '\0' : ',');

		char *item = format_string("%.*s", (int)(end - start), start);

		if (!name_other(events, item)) {
			buffer_printf(&calls, "%s%.*s", has_calls ? "," : "", (int)(end - next),
				      next);
			has_calls = true;
		}
		free(item);
	}

	bool ok = !has_calls || name_calls(options, buffer_text(&calls), error);

	buffer_free(&calls);
	return ok;
}
