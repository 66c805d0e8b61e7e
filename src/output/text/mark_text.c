#include "output/text/mark_text.h"

#include "event/mark.h"
#include "event/span.h"
#include "output/text/schedule_text.h"

/* As any string, but these are words for people, so UTF-8 stays as it is. */
static void add_quoted(struct text_writer *text, const char *bytes, size_t size, bool cut)
{
	size_t done = 0;

	text_writer_colour(text, COLOUR_VALUE);
	buffer_add_char(text->buffer, '"');
	for (size_t i = 0; i < size && text->style.escapes <= ESCAPE_HEX_CHARACTERS; i++) {
		size_t length = printable_letter_size((const u8 *)bytes + i, size - i);

		if (!length)
			continue;
		add_escaped(text->buffer, bytes + done, i - done, text->style.escapes, NULL);
		buffer_add(text->buffer, bytes + i, length);
		done = i + length;
		i = done - 1;
	}
	add_escaped(text->buffer, bytes + done, size - done, text->style.escapes, NULL);
	buffer_add_text(text->buffer, cut ? "\"..." : "\"");
	text_writer_colour(text, COLOUR_NONE);
}

static void add_span_text(struct text_writer *text, const struct event *event)
{
	const struct marked_span *span = event->span;

	if (span->state == SPAN_END_ONLY)
		return buffer_add_text(text->buffer, "<end of a span that began earlier>");
	buffer_add_text(text->buffer, span->state == SPAN_OPEN	  ? "<begin "
				      : span->state == SPAN_ENDED ? "<end "
								  : "<unfinished ");
	add_quoted(text, span->name, strlen(span->name), span->cut);
	if (span->state != SPAN_OPEN) {
		buffer_add_text(text->buffer, " after ");
		add_milliseconds(text->buffer, event->time - span->start, 0);
		buffer_add_text(text->buffer, " ms");
	}
	buffer_add_char(text->buffer, '>');
}

void add_mark_text(struct text_writer *text, const struct event *event)
{
	struct mark mark;

	if (event->kind == EVENT_SPAN)
		return add_span_text(text, event);
	mark_read(event, &mark);
	buffer_add_char(text->buffer, '<');
	add_quoted(text, mark.text, mark.size, mark.cut || mark.unreadable);
	if (mark.unreadable)
		buffer_add_text(text->buffer, " /* unreadable */");
	if (mark.kind == MARK_COUNTER) {
		buffer_add_text(text->buffer, " = ");
		text_writer_start(text, false);
		write_counter(&text->writer, &mark);
	}
	buffer_add_char(text->buffer, '>');
}
