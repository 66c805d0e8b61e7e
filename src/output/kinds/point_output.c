#include "output/kinds/point_output.h"

#include "event/tracepoint.h"
#include "output/json/json_string.h"
#include "output/kinds/print_program.h"

static void release_program(void *program)
{
	print_program_free(program);
}

static bool add_kernel_text(struct buffer *text, const struct point_hit *hit)
{
	struct point_note *note = (struct point_note *)&hit->point->print_program;

	if (!note->release)
		*note = (struct point_note){ print_program_new(hit->point), release_program };
	return (note->content && tracepoint_is_whole(hit) &&
		print_program_run(note->content, hit, text)) ||
	       add_tracepoint_text(text, hit);
}

/* As the kernel prints it; valid until the next call. Returns NULL if that is not possible. */
static const struct buffer *kernel_text(const struct point_hit *hit)
{
	static struct buffer text;

	text.size = 0;
	if (hit->point->kind != POINT_TRACEPOINT || !add_kernel_text(&text, hit))
		return NULL;
	while (text.size && (text.bytes[text.size - 1] == '\n' || text.bytes[text.size - 1] == ' '))
		text.size--;
	return &text;
}

/* The format has quotes of its own, but a field's bytes must not break the line. */
static void add_printable(struct buffer *buffer, const struct buffer *text, enum escape_style style)
{
	for (size_t start = 0, end; start < text->size; start = end + 1) {
		for (end = start;
		     end < text->size && text->bytes[end] >= ' ' && text->bytes[end] < 0x7f;)
			end++;
		buffer_add(buffer, text->bytes + start, end - start);
		if (end < text->size)
			add_escaped(buffer, text->bytes + end, 1, style, NULL);
	}
}

void add_point_text(struct text_writer *text, const struct event *event)
{
	struct point_hit hit;

	if (!point_hit_of(event, &hit))
		return buffer_printf(text->buffer, "event %u, whose definition is missing",
				     hit.record->point);

	const struct buffer *printed = kernel_text(&hit);

	text_writer_colour(text, COLOUR_CALL);
	buffer_add_text(text->buffer, hit.point->full_name);
	text_writer_colour(text, COLOUR_NONE);
	buffer_add_char(text->buffer, '(');
	if (printed) {
		add_printable(text->buffer, printed, text->style.escapes);
	} else if (hit.point->kind == POINT_CLOCK) {
		text->writer.ops->field(&text->writer, "ip", FIELD_NAMED);
		write_number(&text->writer, hit.record->instruction_pointer, NUMBER_HEX);
	} else {
		point_hit_write(&hit, &text->writer);
	}
	buffer_add_char(text->buffer, ')');
}

const char *point_kind(const struct event *event)
{
	const struct point *point = point_defined(
		event->definitions, ((const struct point_record *)event->record)->point);

	if (point && point->kind == POINT_TRACEPOINT)
		return "tracepoint";
	return point && point->kind == POINT_CLOCK ? "sample" : "probe";
}

static void add_address(struct buffer *buffer, const char *opening, u64 address)
{
	if (!address)
		return;
	buffer_add_text(buffer, opening);
	buffer_add(buffer, "\"0x", 3);
	buffer_add_hex(buffer, address, 0);
	buffer_add_char(buffer, '"');
}

static void add_number(struct buffer *buffer, const char *opening, u64 number)
{
	buffer_add_text(buffer, opening);
	buffer_add_unsigned(buffer, number);
}

void add_point_json(struct json_writer *json, const struct event *event)
{
	struct buffer *buffer = json->buffer;
	struct point_hit hit;

	if (!point_hit_of(event, &hit))
		return buffer_add_text(buffer, ",\"name\":\"unknown\",\"args\":{}");

	const struct buffer *printed = kernel_text(&hit);

	buffer_add_text(buffer, ",\"name\":");
	add_json_text(buffer, hit.point->full_name);
	buffer_add_text(buffer, ",\"args\":{");
	json_writer_start(json, false);
	point_hit_write(&hit, &json->writer);
	buffer_add_char(buffer, '}');
	if (printed) {
		buffer_add_text(buffer, ",\"text\":");
		add_json_string(buffer, printed->size ? printed->bytes : "", printed->size);
	}
	add_address(buffer, ",\"ip\":", hit.record->instruction_pointer);
	add_address(buffer, ",\"caller\":", point_hit_key(&hit, PIECE_POINT_CALLER));
	if (hit.point->kind == POINT_CLOCK)
		add_number(buffer, ",\"period\":", point_hit_period(&hit));
}
