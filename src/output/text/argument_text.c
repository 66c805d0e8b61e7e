#include "output/text/argument_text.h"

#include "output/text/event_text.h"

static void add_end_text(struct text_writer *text, const struct event *event)
{
	const struct call *call = event->call;
	size_t start = text->buffer->size;
	bool has_outputs = call_write(call, CALL_ENTRY_ARGUMENTS, &text->writer);

	if (has_outputs && call->exit) {
		text_writer_start(text, text_writer_has_arguments(text));
		call_write(call, CALL_EXIT_ARGUMENTS, &text->writer);
	} else if (event->kind == EVENT_CALL_END) {
		text->buffer->size = start;
	}
	buffer_add_text(text->buffer, text->buffer->size > start ? ", ret=" : "ret=");
	add_result_text(text, call);
}

void add_argument_text(struct buffer *buffer, const struct event *event, bool paths)
{
	struct text_writer text;

	text_writer_init(&text, &(struct text_style){ .argument_names = true, .paths = paths });
	text.buffer = buffer;
	text.thread = event->thread;
	text_writer_start(&text, false);
	if (event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION)
		add_end_text(&text, event);
	else if (event_type(event)->arguments)
		event_type(event)->arguments(event, &text.writer);
}
