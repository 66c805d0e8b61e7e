#include "stack/frame_hints.h"

#include <sys/param.h>

#include "base/time_units.h"

/* To follow a hint costs about as much as to copy and pass on this many bytes. */
#define FRAME_COST 512

static bool hint_from_rule(const struct arch *arch, const struct unwind_rule *rule,
			   struct frame_hint *hint)
{
	const struct register_rule *address = &rule->frame_address;

	*hint = (struct frame_hint){ address->offset,
				     .from_frame_pointer =
					     address->source == arch->dwarf_frame_pointer,
				     .outermost = rule->outermost };
	if (rule->outermost)
		return true;
	if (rule->signal_frame || rule->switches_stack || address->kind != VALUE_OF_REGISTER ||
	    address->offset <= 0 ||
	    (address->source != arch->dwarf_stack_pointer &&
	     address->source != arch->dwarf_frame_pointer))
		return false;
	for (int i = 0; i < rule->register_count; i++) {
		const struct register_rule *saved = &rule->registers[i];
		s64 depth = -(s64)saved->offset;

		if (saved->kind != SAVED_AT_OFFSET || depth <= 0 || depth > HINTED_SIZE_LIMIT ||
		    depth % sizeof(u64) ||
		    (saved->target == rule->return_register && depth != sizeof(u64)))
			return false;
		hint->saved_size = MAX(hint->saved_size, depth);
		if (saved->target == arch->dwarf_frame_pointer)
			hint->frame_pointer_depth = depth;
	}
	return true;
}

static bool would_pay(const struct raw_stack *raw, size_t step_count)
{
	size_t copied = 0;

	for (size_t i = 0; i < raw->chunk_count; i++)
		copied += raw->chunks[i].size;
	return copied > UNHINTED_COPY_LIMIT + step_count * FRAME_COST;
}

/* Events that were captured before the hints arrived are still in the backlog. */
static bool were_just_given(struct frame_hints *hints, u64 image, u32 stack, u64 time)
{
	typeof(*hints->recent) *recent = &hints->recent[(stack + image) % RECENT_HINT_COUNT];

	if (recent->stack == stack && recent->image == image && time - recent->time < NS_PER_SECOND)
		return true;
	*recent = (typeof(*recent)){ image, time, stack };
	return false;
}

void frame_hints_consider(struct frame_hints *hints, const struct backtraces *backtraces,
			  const struct raw_stack *raw, u32 stack, u64 time)
{
	const struct unwind_step *steps = (const struct unwind_step *)backtraces->steps.bytes;
	size_t count = backtraces->steps.size / sizeof(*steps);

	if (!raw->chunk_count || !would_pay(raw, count) ||
	    !arch_of_registers(raw->registers)->takes_frame_hints ||
	    were_just_given(hints, raw->registers->image, stack, time))
		return;
	for (size_t i = 0; i < count && i < HINTED_FRAME_LIMIT; i++) {
		struct hint_key key = { raw->registers->image, steps[i].ip, !i };
		struct frame_hint hint = { 2 * sizeof(u64), 2 * sizeof(u64), 2 * sizeof(u64),
					   true };

		if (steps[i].rule ? !hint_from_rule(arch_of_registers(raw->registers),
						    steps[i].rule, &hint)
				  : !steps[i].by_frame_pointer)
			return;
		hints->give(hints->context, &key, &hint);
	}
}
