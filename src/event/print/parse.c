/* Has libtraceevent parse a format. It trusts the text, which may come from a file. */
#include <ctype.h>
#include <event-parse.h>

#include "base/crash_guard.h"
#include "event/tracepoint.h"

#define NESTING_LIMIT 2000

struct parsing {
	const struct point *point;
	struct tep_handle *handle;
	struct tep_event *event;
};

static void parse(void *context)
{
	struct parsing *parsing = context;
	const struct point *point = parsing->point;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(parsing->handle, sizeof(u64));
	tep_parse_format(parsing->handle, &parsing->event, point->format, strlen(point->format),
			 point->system);
}

/* The library recurses for each bracket, and for each operator up to the next comma. */
static bool is_within_limits(const char *format)
{
	const char *next = strstr(format, "print fmt:") ?: "";
	u16 at_bracket[NESTING_LIMIT + 1] = { 0 }, brackets = 0, depth = 0;
	char quote = 0;

	for (; *next && depth < NESTING_LIMIT; next++) {
		if (quote && *next == '\\' && next[1])
			next++;
		else if (quote || *next == '"' || *next == '\'')
			quote = (char)(!quote ? *next : *next == quote ? 0 : quote);
		else if (*next == ',')
			depth = at_bracket[brackets];
		else if (strchr("([{", *next))
			at_bracket[++brackets] = ++depth;
		else if (strchr(")]}", *next))
			brackets -= brackets > 0;
		else
			depth += ispunct((u8)*next) && *next != '_';
	}
	return !*next && strlen(format) <= FORMAT_SIZE_LIMIT;
}

struct tep_event *tracepoint_parse(const struct point *point)
{
	if (!*point->format || !is_within_limits(point->format))
		return NULL;

	struct parsing parsing = { point, tep_alloc() };

	if (parsing.handle && call_guarded(parse, &parsing) && parsing.event)
		return parsing.event;
	tep_free(parsing.handle);
	return NULL;
}

void tracepoint_parse_free(struct tep_event *event)
{
	if (event)
		tep_free(event->tep);
}
