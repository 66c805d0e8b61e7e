#include "output/perf/perf_trace.h"

#include <ctype.h>
#include <event-parse.h>
#include <sys/param.h>

#include "event/tracepoint.h"
#include "output/text/text_writer.h"

static void add_probe_place(struct buffer *buffer, const struct perf_event *event)
{
	buffer_add_char(buffer, '(');
	buffer_add_hex(buffer, event->ip, 0);
	if (event->type->point->flags & POINT_AT_RETURN) {
		buffer_add_text(buffer, " <- ");
		buffer_add_hex(buffer, perf_event_caller(event), 0);
	}
	buffer_add_char(buffer, ')');
}

static void add_values(struct buffer *buffer, const struct perf_event *event)
{
	const struct point *point = event->type->point;
	struct text_writer text;

	text_writer_init(&text, &(struct text_style){ 0 });
	text.buffer = buffer;
	for (size_t i = 0; i < point->field_count; i++) {
		struct point_value value = point_hit_value(&event->hit, &point->fields[i]);

		if (i || event->type->is_probe)
			buffer_add_char(buffer, ' ');
		buffer_add_text(buffer, point->fields[i].name);
		buffer_add_char(buffer, '=');
		text_writer_start(&text, false);
		if (i < 32 && event->unknown_fields >> i & 1)
			buffer_add_char(buffer, '?');
		else
			write_value(&text.writer, &value);
	}
}

static bool is_printable(const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size && bytes[i]; i++) {
		if (!isprint(bytes[i]) && !isspace(bytes[i]))
			return false;
	}
	return true;
}

static void add_bare_array(struct buffer *buffer, struct tep_format_field *field,
			   const struct point_hit *hit)
{
	enum field_place place = !(field->flags & TEP_FIELD_IS_DYNAMIC) ? PLACE_FIXED
				 : field->flags & TEP_FIELD_IS_RELATIVE ? PLACE_REL_LOC
									: PLACE_DATA_LOC;
	struct byte_range range = point_hit_bytes(hit, place, field->offset, field->size);
	const u8 *bytes = range.bytes;
	size_t size = range.size;

	if (field->flags & TEP_FIELD_IS_STRING && is_printable(bytes, size))
		return buffer_add(buffer, bytes, strnlen((const char *)bytes, size));
	/* As in perf, it stays an array in later hits. */
	field->flags &= ~TEP_FIELD_IS_STRING;
	buffer_add_text(buffer, "ARRAY[");
	for (size_t i = 0; i < size; i++) {
		buffer_add_text(buffer, i ? ", " : "");
		buffer_add_hex(buffer, bytes[i], 2);
	}
	buffer_add_char(buffer, ']');
}

static void add_bare_number(struct buffer *buffer, const struct tep_format_field *field,
			    const struct point_hit *hit)
{
	u32 size = field->size, shift = size < 8 ? (64 - 8 * size) % 64 : 0;
	u64 value = size && powerof2(size) && size <= 8
			    ? load_unsigned(hit->data + field->offset, size)
			    : 0;
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	bool is_long = field->flags & TEP_FIELD_IS_LONG && (!is_signed || size == sizeof(u32));

	if (field->flags & TEP_FIELD_IS_POINTER || is_long) {
		buffer_add_text(buffer, "0x");
		buffer_add_hex(buffer, value, 0);
	} else if (is_signed) {
		buffer_add_signed(buffer, (s64)(value << shift) >> shift);
	} else {
		buffer_add_unsigned(buffer, value);
	}
}

/* What perf prints where it does not understand a print format. */
static void add_bare_fields(struct buffer *buffer, const struct tep_event *format,
			    const struct point_hit *hit)
{
	buffer_add_text(buffer, "[FAILED TO PARSE]");
	for (struct tep_format_field *field = format->format.fields; field; field = field->next) {
		buffer_add_char(buffer, ' ');
		buffer_add_text(buffer, field->name);
		buffer_add_char(buffer, '=');
		if (field->offset < 0 || field->size < 0 ||
		    (size_t)field->offset + field->size > hit->size)
			buffer_add_char(buffer, '?');
		else if (field->flags & TEP_FIELD_IS_ARRAY)
			add_bare_array(buffer, field, hit);
		else
			add_bare_number(buffer, field, hit);
	}
}

struct tep_event *unparsed_format_of(const struct point *point)
{
	struct tep_event *format =
		point->attributes && !point->print_format ? tracepoint_parse(point) : NULL;

	if (format && format->flags & TEP_EVENT_FL_FAILED)
		return format;
	tracepoint_parse_free(format);
	return NULL;
}

void add_perf_trace(struct buffer *buffer, const struct perf_event *event,
		    struct tep_event *unparsed)
{
	if (unparsed)
		return add_bare_fields(buffer, unparsed, &event->hit);
	if (add_tracepoint_text(buffer, &event->hit))
		return;
	if (event->type->is_probe)
		add_probe_place(buffer, event);
	add_values(buffer, event);
}
