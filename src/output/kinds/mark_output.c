#include "output/kinds/mark_output.h"

#include "event/mark.h"
#include "event/span.h"
#include "event/value.h"
#include "output/json/json_string.h"
#include "output/kinds/schedule_output.h"

/* Returns 0 unless a printable character beyond ASCII starts here. */
static size_t letter_size(const u8 *bytes, size_t size)
{
	size_t length = *bytes < 0x80 ? 0 : utf8_sequence_length(bytes, size);
	bool is_control = length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0;
	/* These break lines, or turn text round. */
	bool is_layout = length == 3 && bytes[0] == 0xe2 &&
			 ((bytes[1] == 0x80 && bytes[2] >= 0xa8 && bytes[2] <= 0xae) ||
			  (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));

	return is_control || is_layout ? 0 : length;
}

/* As any string, but these are words for people, so UTF-8 stays as it is. */
static void add_quoted(struct text_writer *text, const char *bytes, size_t size, bool cut)
{
	size_t done = 0;

	text_writer_colour(text, COLOUR_STRING);
	buffer_add_char(text->buffer, '"');
	for (size_t i = 0; i < size && text->style.escapes <= ESCAPE_HEX_CHARACTERS; i++) {
		size_t length = letter_size((const u8 *)bytes + i, size - i);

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

static void write_count(struct writer *out, const struct mark *mark)
{
	static const struct value_type real = { .kind = VALUE_FLOAT, .size = sizeof(double) };

	if (mark->is_integer)
		write_number(out, mark->integer, NUMBER_SIGNED);
	else
		write_value(out, &(struct point_value){ .type = &real,
							.state = VALUE_WHOLE,
							.bytes = (const u8 *)&mark->value,
							.size = sizeof(double) });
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
		write_count(&text->writer, &mark);
	}
	buffer_add_char(text->buffer, '>');
}

const char *mark_kind(const struct event *event)
{
	if (event->kind == EVENT_MARK)
		return "mark";
	return event->span->state == SPAN_OPEN || event->span->state == SPAN_END_ONLY ? NULL
										      : "span";
}

static void add_span_json(struct writer *out, const struct event *event)
{
	const struct marked_span *span = event->span;

	write_field(out, "name");
	write_string(out, span->name, strlen(span->name), span->cut ? STRING_CUT : 0);
	write_field(out, "depth");
	write_number(out, span->depth, NUMBER_UNSIGNED);
	if (span->state == SPAN_ENDED) {
		write_field(out, "duration");
		write_number(out, event->time - span->start, NUMBER_UNSIGNED);
	} else {
		write_field(out, "status");
		write_word(out, "unfinished");
	}
}

void add_mark_json(struct json_writer *json, const struct event *event)
{
	struct writer *out = &json->writer;
	struct mark mark;

	json_writer_start(json, true);
	if (event->kind == EVENT_SPAN)
		return add_span_json(out, event);
	mark_read(event, &mark);
	write_field(out, "message");
	if (mark.unreadable && !mark.size)
		write_missing(out, ABSENT_UNREADABLE);
	else
		write_string(out, mark.text, mark.size,
			     mark.cut || mark.unreadable ? STRING_CUT : 0);
	if (mark.kind == MARK_COUNTER) {
		write_field(out, "value");
		write_count(out, &mark);
	}
}
