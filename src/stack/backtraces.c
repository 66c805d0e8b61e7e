#include "stack/backtraces.h"

#include "stack/walk.h"

static enum stack_cut add_kernel_frames(struct backtraces *backtraces, const struct raw_stack *raw)
{
	bool in_tracing = !backtraces->frames.options.from_perf && !raw->place_only;

	for (size_t i = 0; i < raw->kernel_count; i++) {
		const struct kernel_frame *frame =
			frames_kernel(&backtraces->frames, raw->kernel_chain[i], i);

		in_tracing &= frame->is_tracing;
		if (in_tracing)
			continue;
		if (backtraces_are_full(backtraces))
			return STACK_CUT_BY_COUNT;
		backtraces_push(backtraces, frame->id);
		backtraces->depth++;
	}
	if (raw->kernel_chain_is_full)
		backtraces_push(backtraces, frames_gap(&backtraces->frames));
	return STACK_WHOLE;
}

u32 backtraces_add(struct backtraces *backtraces, struct process *process,
		   const struct raw_stack *raw, struct buffer *batch)
{
	struct buffer *stack = &backtraces->stack;
	struct stack_definition head = { .flags = raw->place_only ? STACK_PLACE_ONLY : 0 };

	backtraces->frames.batch = batch;
	backtraces->depth = backtraces->unmapped = 0;
	stack->size = backtraces->steps.size = 0;
	buffer_add(stack, &head, sizeof(head));
	head.cut = add_kernel_frames(backtraces, raw);
	if (!head.cut && raw->registers) {
		head.cut = walk_user_stack(backtraces, process, raw);
	} else if (!head.cut && raw->crowded) {
		head.cut = STACK_CUT_BY_LOAD;
	} else if (!head.cut && raw->lacks_deferred) {
		head.cut = STACK_CUT_DEFERRED;
	}
	if (!head.cut && !raw->registers && raw->chain_is_full)
		head.cut = STACK_CUT_BY_COUNT;
	memcpy(stack->bytes, &head, sizeof(head));
	return intern(&backtraces->frames.interning, DEFINE_STACK, stack->bytes, stack->size,
		      batch);
}

void backtraces_free(struct backtraces *backtraces)
{
	frames_free(&backtraces->frames);
	buffer_free(&backtraces->stack);
	buffer_free(&backtraces->steps);
}
