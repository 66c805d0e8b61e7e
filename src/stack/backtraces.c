#include "stack/backtraces.h"

#include "event/stack.h"

struct walk {
	struct backtraces *backtraces;
	struct process *process;
	const struct raw_stack *raw;
	struct unwinder unwinder;
	bool is_return; /* else the frame was interrupted at its ip */
	bool by_frame_pointer;
};

static bool is_full(const struct backtraces *backtraces)
{
	return backtraces->depth >= (backtraces->frame_limit ?: DEFAULT_FRAME_LIMIT);
}

static void push(struct backtraces *backtraces, u32 frame)
{
	buffer_add(&backtraces->stack, &frame, sizeof(frame));
}

static enum stack_cut add_kernel_frames(struct backtraces *backtraces, const struct raw_stack *raw)
{
	bool in_tracing = !backtraces->frames.options.from_perf && !raw->place_only;

	for (size_t i = 0; i < raw->kernel_count; i++) {
		const struct kernel_frame *frame =
			frames_kernel(&backtraces->frames, raw->kernel_chain[i], i);

		in_tracing &= frame->is_tracing;
		if (in_tracing)
			continue;
		if (is_full(backtraces))
			return STACK_CUT_BY_COUNT;
		push(backtraces, frame->id);
		backtraces->depth++;
	}
	return STACK_WHOLE;
}

static const struct code_site *add_user_frame(struct walk *walk, u64 ip)
{
	struct backtraces *backtraces = walk->backtraces;
	struct code_mapping *mapping = process_mapping_at(walk->process, ip - walk->is_return);
	const struct code_site *site =
		frames_site(&backtraces->frames, mapping, ip, walk->is_return);

	backtraces->depth++;
	if (!mapping && !backtraces->unmapped)
		backtraces->unmapped = ip - walk->is_return;
	if (!site || site->unreadable)
		push(backtraces, frames_generated(&backtraces->frames, walk->process, mapping, ip,
						  walk->is_return));
	else
		for (u32 i = 0; i < site->frame_count; i++)
			push(backtraces, site->frames[i]);
	return site;
}

static u64 true_return_address(const struct raw_stack *raw, u64 address, u64 slot)
{
	for (size_t i = 0; address == raw->registers->trampoline && i < raw->hidden_count; i++) {
		if (raw->hidden[i].slot == slot)
			return raw->hidden[i].address;
	}
	return address;
}

/* After a call of the function's own, the link register leads back into it. */
static bool return_address_is_in_link(struct walk *walk)
{
	struct unwinder caller = walk->unwinder;

	if (unwinder_has_saved_link(&caller) || unwind_leaf(&caller) != UNWIND_STEPPED)
		return false;

	const struct code_site *site =
		frames_site(&walk->backtraces->frames,
			    process_mapping_at(walk->process, caller.ip - 1), caller.ip, true);

	return site && site->follows_call && site->rule;
}

/* As in clone(), which ends its table before the system call, or after a call through NULL. */
static bool return_address_is_on_top(struct walk *walk)
{
	u64 slot = *unwinder_stack_pointer(&walk->unwinder);
	uint64_t word;

	if (!unwinder_read(&walk->unwinder, slot, &word))
		return false;
	word = true_return_address(walk->raw, word, slot);

	const struct code_site *site = frames_site(
		&walk->backtraces->frames, process_mapping_at(walk->process, word - 1), word, true);

	return site && site->follows_call;
}

static enum unwind_result step_without_rule(struct walk *walk, const struct code_site *site)
{
	struct unwinder *unwinder = &walk->unwinder;
	bool had_frame_pointer = walk->by_frame_pointer;

	bool is_leaf = !walk->is_return &&
		       (unwinder->arch->has_link_register ? return_address_is_in_link(walk)
							  : return_address_is_on_top(walk));

	if (site && site->starts_program && !is_leaf)
		return UNWIND_OUTERMOST;
	if (is_leaf || (!walk->is_return && site && site->starts_function))
		return unwind_leaf(unwinder);
	if (walk->is_return && !process_mapping_at(walk->process, unwinder->ip - 1))
		return UNWIND_FAILED;
	/* Its tables might have said that the register is no frame pointer. */
	if (site && site->unreadable && walk->process->jit_names &&
	    !jit_name_at(walk->process->jit_names, unwinder->ip))
		return UNWIND_FAILED;

	enum unwind_result result = unwind_by_frame_pointer(unwinder);

	walk->by_frame_pointer = true;
	if (result == UNWIND_STEPPED)
		return result;
	return had_frame_pointer ? result : UNWIND_FAILED;
}

static enum unwind_result step(struct walk *walk, const struct code_site *site)
{
	struct unwinder *unwinder = &walk->unwinder;
	const struct unwind_rule *rule = site ? site->rule : NULL;
	u64 before = *unwinder_stack_pointer(unwinder);
	bool was_return = walk->is_return;
	u64 ip = unwinder->ip;
	enum unwind_result result =
		rule ? unwind_by_rule(unwinder, rule) : step_without_rule(walk, site);
	u64 after = *unwinder_stack_pointer(unwinder);

	buffer_add(&walk->backtraces->steps,
		   &((struct unwind_step){ ip, rule, walk->by_frame_pointer }),
		   sizeof(struct unwind_step));
	if (result != UNWIND_STEPPED)
		return result;
	walk->by_frame_pointer &= !rule;
	walk->is_return = !(rule && rule->signal_frame);
	if (!walk->is_return)
		return UNWIND_STEPPED;
	if (!unwinder->ip)
		return walk->by_frame_pointer ? UNWIND_FAILED : UNWIND_OUTERMOST;
	if (after == before && was_return)
		return UNWIND_FAILED;
	unwinder->ip = true_return_address(walk->raw, unwinder->ip,
					   after - return_address_size(unwinder->arch));

	/* A frame pointer is only a guess. */
	return rule || process_mapping_at(walk->process, unwinder->ip - 1) ? UNWIND_STEPPED
									   : UNWIND_FAILED;
}

static enum stack_cut unwind(struct walk *walk)
{
	while (!is_full(walk->backtraces)) {
		const struct code_site *site = add_user_frame(walk, walk->unwinder.ip);

		switch (step(walk, site)) {
		case UNWIND_STEPPED:
			break;
		case UNWIND_OUTERMOST:
			return STACK_WHOLE;
		case UNWIND_NO_MEMORY:
			if (walk->raw->crowded)
				return STACK_CUT_BY_LOAD;
			return walk->raw->chunk_count ? STACK_CUT_BY_SIZE : STACK_CUT_NO_STACK;
		case UNWIND_OTHER_STACK:
			return STACK_CUT_BY_SWITCH;
		case UNWIND_FAILED:
			return site && site->unreadable ? STACK_CUT_NO_FILE : STACK_CUT_NO_RULE;
		}
	}
	return STACK_CUT_BY_COUNT;
}

/* A function that has not saved the link register leaves its caller out of the chain. */
static const struct code_site *add_link_frame(struct walk *walk, const struct code_site *site)
{
	const struct arch *arch = walk->unwinder.arch;

	if (!arch->has_link_register || !site || !site->rule || !site->rule->returns_by_link ||
	    is_full(walk->backtraces))
		return site;
	walk->is_return = true;
	return add_user_frame(walk, walk->unwinder.registers[arch->dwarf_return_address] &
					    ~arch->signature_bits);
}

/* Nothing tells where a chain of frame pointers truly ends, but for the unwind tables. */
static enum stack_cut follow_chain(struct walk *walk)
{
	const struct raw_stack *raw = walk->raw;
	const struct code_site *site = NULL;
	size_t hidden = 0;

	for (size_t i = 0; i <= raw->user_count; i++) {
		u64 ip = i ? raw->user_chain[i - 1] : raw->registers->ip;

		if (is_full(walk->backtraces))
			return STACK_CUT_BY_COUNT;
		ip &= ~walk->unwinder.arch->signature_bits;
		if (ip == raw->registers->trampoline && hidden < raw->hidden_count)
			ip = raw->hidden[hidden++].address;
		if (i && !walk->backtraces->frames.options.from_perf &&
		    !process_mapping_at(walk->process, ip - 1))
			break;
		walk->is_return = i;
		site = add_user_frame(walk, ip);
		if (!i)
			site = add_link_frame(walk, site);
	}
	if (raw->chain_is_full)
		return STACK_CUT_BY_COUNT;
	return raw->place_only || (site && site->rule && site->rule->outermost)
		       ? STACK_WHOLE
		       : STACK_CUT_NO_FRAME_POINTER;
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
		const struct arch *arch = arch_of_registers(raw->registers);
		struct walk walk = { backtraces,
				     process,
				     raw,
				     { arch, .link_is_live = true, .ip = raw->registers->ip,
				       .chunks = raw->chunks, raw->chunk_count } };

		arch->load_registers(raw->registers, walk.unwinder.registers);
		head.cut = raw->user_chain || raw->place_only ? follow_chain(&walk) : unwind(&walk);
	} else if (!head.cut && raw->crowded) {
		head.cut = STACK_CUT_BY_LOAD;
	} else if (!head.cut && raw->lacks_deferred) {
		head.cut = STACK_CUT_DEFERRED;
	}
	if (!head.cut && raw->kernel_count == KERNEL_FRAME_LIMIT)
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
