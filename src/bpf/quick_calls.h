/*
 * Nine calls in ten need one copy of memory at most. Their records are made with no interpreter.
 * Anything unusual is left to record_call().
 */
#pragma once

#include "bpf/mark_hooks.h"

static __always_inline u64 quick_operand(const struct call *call, u64 index)
{
	barrier_var(index);
	if (index < CALL_ARG_COUNT)
		return call->args[index];
	return index == FETCH_RESULT ? (u64)call->result : ~0ULL;
}

/* Returns the size of the piece, or a negative number. */
static __always_inline long copy_quickly(struct piece *piece, const struct call *call)
{
	u32 plan = call->plan;
	const struct fetch_step *step = bpf_map_lookup_elem(&steps, &plan);

	if (!step)
		return -1;

	u64 address = quick_operand(call, step->a), wanted = quick_operand(call, step->b);

	if (wanted > step->constant)
		wanted = step->constant;
	if (!address || !wanted)
		return 0;
	*piece = (struct piece){ .key = address, .kind = PIECE_MEMORY };

	long size = fetch_at_once(piece, step->op, wanted);

	barrier_var(size);
	if ((u64)size > FETCH_PIECE_LIMIT)
		return -1;
	piece->size = size;
	*(fetch_word *)((u8 *)(piece + 1) + size) = 0;
	return sizeof(*piece) + RECORD_ALIGN(size);
}

static __always_inline bool fill_ring_quickly(struct ring *ring, const struct call *call, u32 cpu)
{
	struct record *record =
		(struct record *)(ring->data + (ring->head & (SETTING(ring_size) - 1)));

	if (ring_fill(ring) > SETTING(ring_size) - SETTING(record_limit))
		return false;
	record->time = call_time(ring);

	u32 size = write_fixed_part(record, call);
	long more = call->plan ? copy_quickly((void *)record + size, call) : 0;

	if (more < 0)
		return false;
	record->size = size += more;
	record->cpu = cpu;
	ring_publish(ring, SETTING(ring_size), size);
	return true;
}

static __always_inline bool record_quickly(const struct call *call)
{
	u32 cpu;
	struct ring *ring = call_ring_claim(&cpu);
	bool done = ring && fill_ring_quickly(ring, call, cpu);

	call_ring_release(ring);
	return done;
}

static __always_inline bool may_be_quick(void)
{
	return !timing_is_on() && !stacks_are_wanted() &&
	       SETTING(piece_limit) + 2 * sizeof(struct entry_record) <= SETTING(record_limit);
}

/* These two are not inlined, as the slow path needs all the stack that Linux 6.1 allows. */
static __noinline bool begin_quickly(u32 tid, const struct pt_regs *regs, u32 plan, u32 number)
{
	struct call call = { .number = number,
			     .abi = ABI_NATIVE,
			     .slot = call_slot(number),
			     .tid = tid,
			     .plan = plan,
			     .kind = RECORD_CALL_ENTRY,
			     .stack_pointer = regs->sp,
			     .instruction_pointer = regs->ip };

	read_arguments(call.args, ABI_NATIVE, regs);
	return record_quickly(&call);
}

static __noinline bool end_quickly(u32 tid, const struct pt_regs *regs, s64 result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct call_plans *plans = plans_of(ABI_NATIVE, call_slot(call_number(regs)));
	bool failed = result_is_error(result);
	struct call call = { .tid = tid,
			     .kind = RECORD_CALL_EXIT,
			     .flags = return_flags(task),
			     .result = result,
			     .plan = failed ? plans->failure : plans->success };

	read_arguments(call.args, ABI_NATIVE, regs);
	return abi_of(task) == ABI_NATIVE && !may_mark(plans) &&
	       plans->actions & (failed ? CALL_QUICK_FAILURE : CALL_QUICK_SUCCESS) &&
	       record_quickly(&call);
}
