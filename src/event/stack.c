#include "event/stack.h"

static const struct stack_definition *head_of(const struct stack *stack)
{
	return (const struct stack_definition *)stack->definition->bytes;
}

static bool find_stack(const struct event *event, struct stack *stack)
{
	const struct piece *piece = event_piece(event, PIECE_STACK);

	if (!piece || !(u32)piece->key)
		return false;
	*stack = (struct stack){ piece->key, .cut = STACK_CUT_DAMAGED,
				 .definitions = event->definitions };

	const struct definition *definition =
		definitions_find(event->definitions, DEFINE_STACK, stack->id);

	if (definition && definition->size >= sizeof(struct stack_definition)) {
		stack->definition = definition;
		stack->frame_count =
			(definition->size - sizeof(struct stack_definition)) / sizeof(u32);
		if (head_of(stack)->cut < STACK_CUT_COUNT)
			stack->cut = head_of(stack)->cut;
	}
	return true;
}

bool event_stack(const struct event *event, struct stack *stack)
{
	return find_stack(event, stack) &&
	       !(stack->definition && head_of(stack)->flags & STACK_PLACE_ONLY);
}

struct frame stack_frame(const struct stack *stack, u32 index)
{
	u32 id = ((const u32 *)(head_of(stack) + 1))[index];
	const struct definition *definition =
		definitions_find(stack->definitions, DEFINE_FRAME, id);

	if (!definition || definition->size < sizeof(struct frame_definition))
		return (struct frame){ id };

	const struct frame_definition *fixed = (const struct frame_definition *)definition->bytes;
	const char *symbol = (const char *)(fixed + 1), *file = symbol + strlen(symbol) + 1;
	const char *end = definition->bytes + definition->size;
	const char *via = file < end ? file + strlen(file) + 1 : end;
	const char *signature = via < end ? via + strlen(via) + 1 : end;

	return (struct frame){
		.id = id,
		.ip = fixed->ip,
		.object_offset = fixed->object_offset,
		.object = defined_name(stack->definitions, DEFINE_OBJECT, fixed->object),
		.symbol = *symbol ? symbol : NULL,
		.signature = signature < end && *signature ? signature : NULL,
		.symbol_offset = fixed->symbol_offset,
		.symbol_start = fixed->symbol_start,
		.symbol_end = fixed->symbol_start + fixed->symbol_size,
		.binding = fixed->binding <= BINDING_WEAK ? fixed->binding : BINDING_LOCAL,
		.file = file < end && *file ? file : NULL,
		.line = fixed->line,
		.kernel = fixed->flags & FRAME_KERNEL,
		.inlined = fixed->flags & FRAME_INLINED,
		.is_gap = fixed->flags & FRAME_GAP,
		.via = via < end && *via ? via : NULL,
	};
}

bool event_place(const struct event *event, struct frame *frame)
{
	struct stack stack;

	if (!find_stack(event, &stack) || !stack.frame_count)
		return false;
	*frame = stack_frame(&stack, 0);
	return true;
}

const char *stack_cut_reason(enum stack_cut cut)
{
	static const char *const reasons[STACK_CUT_COUNT] = {
		[STACK_CUT_BY_SIZE] = "deeper than the copy of the stack",
		[STACK_CUT_BY_COUNT] = "too many frames",
		[STACK_CUT_BY_LOAD] = "the buffer was too full",
		[STACK_CUT_NO_RULE] = "no unwind information",
		[STACK_CUT_NO_FILE] = "the file cannot be read",
		[STACK_CUT_DAMAGED] = "the recording is damaged",
		[STACK_CUT_NO_FRAME_POINTER] = "the frame pointers end here",
		[STACK_CUT_NO_STACK] = "the stack cannot be read",
		[STACK_CUT_BY_SWITCH] = "the program switched stacks here",
		[STACK_CUT_DEFERRED] = "the deferred user frames did not come",
	};

	return reasons[cut];
}

static void write_frame(struct writer *out, struct frame frame)
{
	write_begin(out, GROUP_STRUCT);
	write_address_field(out, "ip", frame.ip);
	write_label_field(out, "symbol", frame.symbol);
	write_label_field(out, "object", frame.object);
	if (frame.symbol && !frame.inlined && !frame.is_gap)
		write_unsigned_field(out, "offset", frame.symbol_offset);
	if (frame.object && frame.object_offset != frame.ip)
		write_unsigned_field(out, "object_offset", frame.object_offset);
	if (frame.file) {
		write_label_field(out, "file", frame.file);
		write_unsigned_field(out, "line", frame.line);
	}
	if (frame.inlined)
		write_boolean_field(out, "inlined", true);
	if (frame.kernel)
		write_boolean_field(out, "kernel", true);
	if (frame.via)
		write_label_field(out, "via", frame.via);
	if (frame.is_gap)
		write_boolean_field(out, "gap", true);
	write_end(out);
}

void write_event_stack(const struct event *event, struct writer *out)
{
	struct stack stack;
	struct frame place;

	if (event_stack(event, &stack)) {
		write_field(out, "stack");
		write_begin(out, GROUP_ARRAY);
		for (u32 i = 0; i < stack.frame_count; i++)
			write_frame(out, stack_frame(&stack, i));
		write_end(out);
		if (stack.cut)
			write_word_field(out, "stack_cut", stack_cut_reason(stack.cut));
	} else if (event_place(event, &place)) {
		write_field(out, "place");
		write_frame(out, place);
	}
}
