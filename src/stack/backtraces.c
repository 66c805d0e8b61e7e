#include "stack/backtraces.h"

#include "event/stack.h"

#define PERF_FRAME_REACH 0x4000

struct walk {
	struct backtraces *backtraces;
	struct process *process;
	const struct raw_stack *raw;
	struct unwinder unwinder;
	bool is_return; /* else the frame was interrupted at its ip */
	bool by_frame_pointer;
	bool ends_as_perf;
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
	bool in_tracing = !backtraces->frames.options.as_perf && !raw->place_only;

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

static void load_registers(struct unwinder *unwinder, const struct user_registers *r)
{
	if (r->cs == ARM64_CODE_SEGMENT) {
		unwinder->word = sizeof(u64);
		unwinder->is_arm64 = unwinder->link_is_live = true;
		memcpy(unwinder->registers, r->x, sizeof(r->x));
		unwinder->registers[ARM64_SP] = r->sp;
	} else if (r->cs == I386_CODE_SEGMENT) {
		const u64 values[] = { r->ax, r->cx, r->dx, r->bx, r->sp, r->bp, r->si, r->di };

		unwinder->word = sizeof(u32);
		for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++)
			unwinder->registers[i] = (u32)values[i];
	} else {
		const u64 values[] = {
			r->ax, r->dx, r->cx,  r->bx,  r->si,  r->di,  r->bp,  r->sp,
			r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15
		};

		unwinder->word = sizeof(u64);
		memcpy(unwinder->registers, values, sizeof(values));
	}
	unwinder->ip = r->ip;
}

static u64 true_return_address(const struct raw_stack *raw, u64 address, u64 slot)
{
	for (size_t i = 0; address == raw->registers->trampoline && i < raw->hidden_count; i++) {
		if (raw->hidden[i].slot == slot)
			return raw->hidden[i].address;
	}
	return address;
}

/* After a call of the function's own, x30 leads back into it, where there is no rule either. */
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

	bool is_leaf = !walk->is_return && (unwinder->is_arm64 ? return_address_is_in_link(walk)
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

/* It follows a frame pointer that is near, and only in a file that has tables for other code. */
static enum unwind_result step_as_perf_without_rule(struct walk *walk, const struct code_site *site)
{
	struct unwinder *unwinder = &walk->unwinder;
	uint64_t frame;

	if (!site || !site->has_indexed_tables || !unwinder_frame_pointer(unwinder, &frame) ||
	    frame - *unwinder_stack_pointer(unwinder) > PERF_FRAME_REACH)
		return UNWIND_FAILED;
	walk->by_frame_pointer = true;
	return unwind_by_frame_pointer(unwinder);
}

static enum unwind_result step(struct walk *walk, const struct code_site *site)
{
	struct unwinder *unwinder = &walk->unwinder;
	const struct unwind_rule *rule = site ? site->rule : NULL;
	u64 before = *unwinder_stack_pointer(unwinder);
	bool was_return = walk->is_return;
	u64 ip = unwinder->ip;

	if (walk->ends_as_perf && rule && rule->is_for_debuggers)
		rule = NULL;

	enum unwind_result result = rule		 ? unwind_by_rule(unwinder, rule)
				    : walk->ends_as_perf ? step_as_perf_without_rule(walk, site)
							 : step_without_rule(walk, site);
	u64 after = *unwinder_stack_pointer(unwinder);

	buffer_add(&walk->backtraces->steps,
		   &((struct unwind_step){ ip, rule, walk->by_frame_pointer }),
		   sizeof(struct unwind_step));
	if (result != UNWIND_STEPPED)
		return result;
	walk->by_frame_pointer &= !rule;
	walk->is_return = !(rule && rule->signal_frame);
	if (walk->ends_as_perf && !unwinder->ip)
		return walk->is_return ? UNWIND_NO_MEMORY : UNWIND_FAILED;
	if (!walk->is_return)
		return UNWIND_STEPPED;
	if (!unwinder->ip)
		return walk->by_frame_pointer ? UNWIND_FAILED : UNWIND_OUTERMOST;
	if (after == before && was_return)
		return UNWIND_FAILED;
	unwinder->ip = true_return_address(walk->raw, unwinder->ip,
					   unwinder->is_arm64 ? after : after - unwinder->word);

	/* A frame pointer is only a guess. */
	return rule || process_mapping_at(walk->process, unwinder->ip - 1) ? UNWIND_STEPPED
									   : UNWIND_FAILED;
}

/* perf takes a word that was not copied for 0, and shows it as the address of a call. */
static void add_perfs_last_frame(struct walk *walk)
{
	struct backtraces *backtraces = walk->backtraces;

	if (walk->ends_as_perf && !is_full(backtraces))
		push(backtraces,
		     frames_generated(&backtraces->frames, walk->process, NULL, 0, true));
}

static enum stack_cut unwind(struct walk *walk)
{
	walk->unwinder.chunks = walk->raw->chunks;
	walk->unwinder.chunk_count = walk->raw->chunk_count;
	load_registers(&walk->unwinder, walk->raw->registers);
	walk->ends_as_perf = walk->backtraces->ends_as_perf && !walk->unwinder.is_arm64;
	while (!is_full(walk->backtraces)) {
		const struct code_site *site = add_user_frame(walk, walk->unwinder.ip);

		switch (step(walk, site)) {
		case UNWIND_STEPPED:
			break;
		case UNWIND_OUTERMOST:
			return STACK_WHOLE;
		case UNWIND_NO_MEMORY:
			add_perfs_last_frame(walk);
			if (walk->raw->crowded)
				return STACK_CUT_BY_LOAD;
			return walk->raw->chunk_count ? STACK_CUT_BY_SIZE : STACK_CUT_NO_STACK;
		case UNWIND_FAILED:
			return site && site->unreadable ? STACK_CUT_NO_FILE : STACK_CUT_NO_RULE;
		}
	}
	return STACK_CUT_BY_COUNT;
}

/* On arm64, a function that has not saved x30 leaves its caller out of the chain. */
static const struct code_site *add_link_frame(struct walk *walk, const struct code_site *site)
{
	const struct user_registers *registers = walk->raw->registers;

	if (registers->cs != ARM64_CODE_SEGMENT || !site || !site->rule ||
	    !site->rule->returns_by_link || is_full(walk->backtraces))
		return site;
	walk->is_return = true;
	return add_user_frame(walk, registers->x[ARM64_LR] & ARM64_ADDRESS_MASK);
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
		if (raw->registers->cs == ARM64_CODE_SEGMENT)
			ip &= ARM64_ADDRESS_MASK;
		if (ip == raw->registers->trampoline && hidden < raw->hidden_count)
			ip = raw->hidden[hidden++].address;
		if (i && !walk->backtraces->frames.options.as_perf &&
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
		struct walk walk = { backtraces, process, raw };

		head.cut = raw->user_chain || raw->place_only ? follow_chain(&walk) : unwind(&walk);
	} else if (!head.cut && raw->crowded) {
		head.cut = STACK_CUT_BY_LOAD;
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
