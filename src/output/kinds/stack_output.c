#include "output/kinds/stack_output.h"

#include <stdlib.h>

#include "base/memory.h"
#include "event/stack.h"
#include "output/escape.h"
#include "output/json/json_string.h"

/* Beyond this, a stack is formatted each time that it occurs. */
#define KEPT_TEXT_LIMIT (64 << 20)

enum layout {
	LAYOUT_TEXT,
	LAYOUT_JSON,
	LAYOUT_COUNT
};

struct formatted_stack {
	struct buffer in[LAYOUT_COUNT];
};

static size_t kept_text_size;

/* Names are not quoted, so only what could upset a terminal is escaped. */
static void add_name(struct buffer *buffer, const char *name)
{
	for (; *name; name++) {
		if (*name >= ' ' && *name <= '~')
			buffer_add_char(buffer, *name);
		else
			add_escaped(buffer, name, 1, ESCAPE_OCTAL, NULL);
	}
}

static void add_frame_text(struct buffer *buffer, const struct frame *frame)
{
	buffer_add_text(buffer, " > ");
	add_name(buffer, frame->object ?: "[unknown]");
	buffer_add_char(buffer, '(');
	if (frame->symbol)
		add_name(buffer, frame->symbol);
	if (frame->symbol && !frame->inlined) {
		buffer_add_text(buffer, "+0x");
		buffer_add_hex(buffer, frame->symbol_offset, 1);
	}
	buffer_add_text(buffer, ") [0x");
	buffer_add_hex(buffer, frame->object_offset, 1);
	buffer_add_char(buffer, ']');
	if (frame->file) {
		buffer_add_char(buffer, ' ');
		add_name(buffer, frame->file);
		buffer_add_char(buffer, ':');
		buffer_add_unsigned(buffer, frame->line);
	}
	buffer_add_text(buffer, frame->inlined ? " (inlined)\n" : "\n");
}

static void format_text(struct buffer *buffer, const struct stack *stack)
{
	for (u32 i = 0; i < stack->frame_count; i++) {
		struct frame frame = stack_frame(stack, i);

		add_frame_text(buffer, &frame);
	}
	if (stack->cut == STACK_CUT_BY_COUNT)
		buffer_add_text(buffer, " > too many stack frames\n");
	else if (stack->cut)
		buffer_printf(buffer, " > backtrace cut: %s\n", stack_cut_reason(stack->cut));
}

static void add_member(struct buffer *buffer, const char *key, const char *text)
{
	buffer_add_text(buffer, key);
	if (text)
		add_json_text(buffer, text);
	else
		buffer_add_text(buffer, "null");
}

static void add_frame_json(struct buffer *buffer, const struct frame *frame)
{
	buffer_add_text(buffer, "{\"ip\":\"0x");
	buffer_add_hex(buffer, frame->ip, 1);
	add_member(buffer, "\",\"symbol\":", frame->symbol);
	add_member(buffer, ",\"object\":", frame->object);
	if (frame->symbol && !frame->inlined) {
		buffer_add_text(buffer, ",\"offset\":");
		buffer_add_unsigned(buffer, frame->symbol_offset);
	}
	if (frame->object && frame->object_offset != frame->ip) {
		buffer_add_text(buffer, ",\"object_offset\":");
		buffer_add_unsigned(buffer, frame->object_offset);
	}
	if (frame->file) {
		add_member(buffer, ",\"file\":", frame->file);
		buffer_add_text(buffer, ",\"line\":");
		buffer_add_unsigned(buffer, frame->line);
	}
	if (frame->inlined)
		buffer_add_text(buffer, ",\"inlined\":true");
	buffer_add_text(buffer, frame->kernel ? ",\"kernel\":true}" : "}");
}

static void format_json(struct buffer *buffer, const struct stack *stack)
{
	buffer_add_text(buffer, ",\"stack\":[");
	for (u32 i = 0; i < stack->frame_count; i++) {
		struct frame frame = stack_frame(stack, i);

		if (i)
			buffer_add_char(buffer, ',');
		add_frame_json(buffer, &frame);
	}
	buffer_add_char(buffer, ']');
	if (stack->cut)
		add_member(buffer, ",\"stack_cut\":", stack_cut_reason(stack->cut));
}

static void release(void *parsed)
{
	struct formatted_stack *formatted = parsed;

	for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
		kept_text_size -= formatted->in[layout].size;
		free(formatted->in[layout].bytes);
	}
	free(formatted);
}

static void keep(struct definition *definition, enum layout layout, const char *text, size_t size)
{
	if (!definition->parsed) {
		definition->parsed = allocate(1, sizeof(struct formatted_stack));
		definition->release = release;
	}

	struct formatted_stack *formatted = definition->parsed;

	formatted->in[layout] =
		(struct buffer){ memcpy(allocate(size, 1), text, size), size, size };
	kept_text_size += size;
}

static void add_stack(struct buffer *buffer, const struct stack *stack, enum layout layout)
{
	const struct formatted_stack *formatted =
		stack->definition ? stack->definition->parsed : NULL;
	size_t start = buffer->size;

	if (formatted && formatted->in[layout].size)
		return buffer_add(buffer, formatted->in[layout].bytes, formatted->in[layout].size);
	(layout == LAYOUT_JSON ? format_json : format_text)(buffer, stack);
	if (stack->definition && buffer->size > start && kept_text_size < KEPT_TEXT_LIMIT)
		keep(stack->definition, layout, buffer->bytes + start, buffer->size - start);
}

void add_stack_text(struct buffer *buffer, const struct event *event)
{
	struct stack stack;
	struct frame place;

	if (!event_piece(event, PIECE_STACK))
		return;
	if (event_stack(event, &stack))
		add_stack(buffer, &stack, LAYOUT_TEXT);
	else if (event_place(event, &place))
		add_frame_text(buffer, &place);
}

void add_stack_json(struct buffer *buffer, const struct event *event)
{
	struct stack stack;
	struct frame place;

	if (event_stack(event, &stack)) {
		add_stack(buffer, &stack, LAYOUT_JSON);
	} else if (event_place(event, &place)) {
		buffer_add_text(buffer, ",\"place\":");
		add_frame_json(buffer, &place);
	}
}
