#include "cmd/probe/saved_events.h"

#include <stdio.h>

#include "base/scoped.h"
#include "base/text.h"
#include "probe/saved.h"
#include "probe/syntax/spec_words.h"

static bool has_default_group(const char *text)
{
	return starts_with(text, "probe:") || starts_with(text, "probe_");
}

/* GROUP:NAME, which may as well be a tracepoint. */
static bool may_be_saved(const char *text)
{
	return request_kind_of(text) == REQUEST_TRACEPOINT && strchr(text, ':') &&
	       strchr(text, ':') == strrchr(text, ':') &&
	       (has_default_group(text) || text[skip_name(text, 0)] == ':');
}

static bool has_request(const struct event_options *events, const struct saved_line *line,
			const char *filter)
{
	for (size_t i = 0; i < events->point_count; i++) {
		if (!strcmp(events->points[i].text, line->text) &&
		    !strcmp(events->points[i].filter ?: "", filter ?: ""))
			return true;
	}
	return false;
}

static bool add_matching(struct event_options *events, struct arena *arena,
			 const struct saved_probes *saved, const char *glob, char *filter)
{
	bool found = false;

	for (const struct saved_line *line = saved->lines; line < saved->lines + saved->count;
	     line++) {
		if (!saved_line_matches(line, glob))
			continue;
		found = true;
		if (!has_request(events, line, filter))
			ARENA_APPEND(arena, events->points, events->point_count,
				     (struct point_request){ arena_format(arena, "%s", line->text),
							     filter });
	}
	return found;
}

bool expand_saved_probes(struct event_options *events, struct arena *arena, struct error *error)
{
	struct point_request *requests = events->points;
	size_t count = events->point_count;
	struct saved_probes saved;
	bool wanted = false, ok = true;

	for (size_t i = 0; i < count; i++)
		wanted |= may_be_saved(requests[i].text);
	if (!wanted)
		return true;

	/* A damaged file must not keep anyone from using tracepoints. */
	bool readable = saved_probes_open(&saved, false, error);

	events->points = NULL;
	events->point_count = 0;
	for (struct point_request *request = requests; ok && request < requests + count;
	     request++) {
		SCOPED_MEMORY char *glob =
			word_verbatim(request->text, 0, strlen(request->text)).text;

		if (!readable || !glob || !may_be_saved(glob) ||
		    !add_matching(events, arena, &saved, glob, request->filter)) {
			if (glob && has_default_group(glob))
				ok = readable && saved_probes_fail_unmatched(&saved, glob, error);
			ARENA_APPEND(arena, events->points, events->point_count, *request);
		}
	}
	saved_probes_close(&saved);
	return ok;
}

void describe_saved_probe(struct buffer *out, const struct saved_line *line)
{
	const struct spec *spec = line->spec;
	size_t arguments = skip_spaces(spec->text, spec->place.column + spec->place.length);

	buffer_printf(out, "%-24s (on %s%s", line->event, spec->place.text,
		      spec->is_return && !strchr(spec->place.text, '%') ? "%return" : "");
	if (spec->binary.text)
		buffer_printf(out, " in %s", spec->binary.text);
	if (spec->argument_count)
		buffer_printf(out, " with %s", spec->text + arguments);
	buffer_add_text(out, ")\n");
}

bool list_saved_probes(const char *glob, struct error *error)
{
	struct saved_probes saved;
	SCOPED_BUFFER struct buffer list = { 0 };
	bool ok = saved_probes_open(&saved, false, error);

	for (size_t i = 0; ok && i < saved.count; i++) {
		if (saved_line_matches(&saved.lines[i], glob ?: "*"))
			describe_saved_probe(&list, &saved.lines[i]);
	}
	if (ok && !list.size && glob && strcmp(glob, "*") != 0)
		ok = saved_probes_fail_unmatched(&saved, glob, error);
	fputs(buffer_text(&list), stdout);
	saved_probes_close(&saved);
	return ok;
}
