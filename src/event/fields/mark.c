/* Messages, counters and spans. */
#include "event/mark.h"

#include "event/fields.h"
#include "event/span.h"

static const char *title_of_mark(const struct event *event)
{
	return mark_kind_of(event) == MARK_COUNTER ? "counter" : "mark";
}

static void write_mark(const struct event *event, struct writer *out)
{
	struct mark mark;

	mark_read(event, &mark);
	write_field(out, "message");
	if (mark.unreadable && !mark.size)
		write_missing(out, ABSENT_UNREADABLE);
	else
		write_string(out, mark.text, mark.size,
			     mark.cut || mark.unreadable ? STRING_CUT : 0);
	if (mark.kind == MARK_COUNTER) {
		write_field(out, "value");
		write_counter(out, &mark);
	}
}

const struct event_type mark_type = { "mark", .title = title_of_mark, .details = write_mark };

static const char *kind_of_span(const struct event *event)
{
	return event->span->state == SPAN_OPEN || event->span->state == SPAN_END_ONLY ? NULL
										      : "span";
}

static const char *name_of_span(const struct event *event)
{
	return event->span->name;
}

static bool span_name_is_cut(const struct event *event)
{
	return event->span->cut;
}

static struct event_times times_of_span(const struct event *event)
{
	return (struct event_times){ event->span->start, event->time,
				     event->span->state == SPAN_ENDED };
}

static void write_span_outcome(const struct event *event, struct writer *out)
{
	if (event->span->state != SPAN_ENDED)
		write_word_field(out, "status", "unfinished");
}

static void write_depth(const struct event *event, struct writer *out)
{
	write_unsigned_field(out, "depth", event->span->depth);
}

const struct event_type span_type = {
	.kind_of = kind_of_span,
	.name = name_of_span,
	.name_is_cut = span_name_is_cut,
	.times = times_of_span,
	.head = write_depth,
	.outcome = write_span_outcome,
};
