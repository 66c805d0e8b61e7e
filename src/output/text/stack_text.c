#include "output/text/stack_text.h"

#include "output/escape.h"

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
	/* Tail calls are everywhere, so they are left to the detail of -kk. */
	if (frame->via && frame->file) {
		buffer_add_text(buffer, " > [tail call in ");
		add_name(buffer, frame->via);
		buffer_add_text(buffer, "]\n");
	}
	buffer_add_text(buffer, " > ");
	if (frame->is_gap) {
		add_name(buffer, frame->symbol ?: "");
		return buffer_add_char(buffer, '\n');
	}
	add_name(buffer, frame->object ?: "[unknown]");
	buffer_add_char(buffer, '(');
	if (frame->symbol)
		add_name(buffer, frame->signature ?: frame->symbol);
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

void add_stack_text(struct buffer *buffer, struct stack_cache *cache, const struct event *event)
{
	size_t start = buffer->size;
	struct stack stack;
	struct frame place;

	if (!event_piece(event, PIECE_STACK))
		return;
	if (!event_stack(event, &stack)) {
		if (event_place(event, &place))
			add_frame_text(buffer, &place);
	} else if (!stack_cache_recall(cache, &stack, buffer)) {
		format_text(buffer, &stack);
		stack_cache_keep(cache, &stack, buffer, start);
	}
}
