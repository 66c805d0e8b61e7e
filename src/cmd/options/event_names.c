/* What -e names: calls, marks, scheduling, faults, tracepoints, probes and clocks. */
#include "base/scoped.h"
#include "base/text.h"
#include "cmd/options/handlers.h"

static bool name_calls(struct run_plan *plan, const char *list, struct error *error)
{
	struct call_set *traced = &plan->catalog.traced, named;

	if (!call_set_parse(&named, list, error))
		return false;

	/* As in strace, the last list of calls counts; but -e uring goes beside it. */
	bool names_uring = call_set_has_any(&named, URING_FIRST_SLOT, CALL_SLOTS);

	plan->events.uring_named |= names_uring && *list != '!' && strcmp(list, "all") != 0;
	if (names_uring)
		call_set_copy(traced, &named, URING_FIRST_SLOT, CALL_SLOTS);
	if (!names_uring || call_set_has_any(&named, 0, URING_FIRST_SLOT))
		call_set_copy(traced, &named, 0, URING_FIRST_SLOT);
	return true;
}

enum request_kind request_kind_of(const char *text)
{
	if (starts_with(text, "kprobe:") || starts_with(text, "kretprobe:"))
		return REQUEST_KPROBE;
	if (starts_with(text, "uprobe:") || starts_with(text, "uretprobe:"))
		return REQUEST_UPROBE;
	if (starts_with(text, "usdt:"))
		return REQUEST_USDT;
	if (starts_with(text, "sdt_"))
		return REQUEST_SDT;
	return starts_with(text, "cpu-clock") ? REQUEST_CLOCK : REQUEST_TRACEPOINT;
}

/* Returns false if the item is for the list of calls. */
static bool name_other(struct run_plan *plan, char *item)
{
	struct event_options *events = &plan->events;

	if (!strcmp(item, "marks"))
		return events->marks = events->sets_marker = true;
	if (!strcmp(item, "sched"))
		return events->scheduling = true;
	if (!strcmp(item, "faults") || !strcmp(item, "page-faults"))
		return events->faults = true;
	if (strcmp(item, "cpu-clock") != 0 && (!strchr(item, ':') || strchr("/?!", *item)))
		return false;
	ARENA_APPEND(&plan->arena, events->points, events->point_count,
		     (struct point_request){ item });
	return true;
}

/* A list with commas. A probe that is spelt out ends it, as it may hold commas itself. */
bool take_events(const struct given_option *option)
{
	struct run_plan *plan = option->plan;
	struct event_options *events = &plan->events;
	SCOPED_BUFFER struct buffer calls = { 0 };
	bool has_calls = false;

	if (!events->named)
		call_set_fill(&plan->catalog.traced, false);
	events->named = true;
	*option->latest_points = events->point_count;
	for (const char *next = option->value, *end; next; next = *end ? end + 1 : NULL) {
		const char *start = next + strspn(next, " \t");
		enum request_kind kind = request_kind_of(start);
		bool is_spelt_out =
			kind == REQUEST_KPROBE || kind == REQUEST_UPROBE || kind == REQUEST_USDT;

		end = strchrnul(start, is_spelt_out ? '\0' : ',');
		if (!name_other(plan,
				arena_format(&plan->arena, "%.*s", (int)(end - start), start))) {
			buffer_printf(&calls, "%s%.*s", has_calls ? "," : "", (int)(end - next),
				      next);
			has_calls = true;
		}
	}
	return !has_calls || name_calls(plan, buffer_text(&calls), option->error);
}

bool take_filter(const struct given_option *option)
{
	struct event_options *events = &option->plan->events;
	struct arena *arena = &option->plan->arena;

	if (*option->latest_points == events->point_count)
		return FAIL(option->error,
			    "--filter must follow an -e that names a tracepoint or a probe");
	for (size_t i = *option->latest_points; i < events->point_count; i++) {
		char **filter = &events->points[i].filter;

		*filter = *filter ? arena_format(arena, "(%s) && (%s)", *filter, option->value)
				  : arena_format(arena, "%s", option->value);
	}
	return true;
}
