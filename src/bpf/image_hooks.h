/* The hooks behind capture/images: they see memory being mapped, by exec and by calls. */
#pragma once

#include "bpf/cpu_variables.h"
#include "bpf/mapping_notices.h"
#include "bpf/process_notices.h"

#define MAP_SHARED 0x1
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20
#define MAP_DENYWRITE 0x800
#define CODE_SEGMENT_LIMIT 8
#define UNMARKED_GENERATIONS 6

/* A thread that is not traced may open a library for one that is. */
static __always_inline bool shares_memory_with_target(struct task_struct *task)
{
	u8 *own = thread_flags(tid_of(task)), *leaders = thread_flags(pid_of(task));

	return own && leaders && is_target(task, *own | *leaders);
}

/*
 * With -a spoor has them itself. A child that is not followed keeps them for a while. And while a
 * spoor that was killed is taking them out, they are inherited by children that nothing marks.
 */
static __always_inline bool may_have_breakpoints(struct task_struct *task)
{
	if (!SETTING(images.sends_notices) || SETTING(scope) != SCOPE_THREADS)
		return SETTING(images.sends_notices) && SETTING(scope) == SCOPE_ALL;
	for (int i = 0; i < (SETTING(follow) == FOLLOW_ALL ? UNMARKED_GENERATIONS : 1); i++) {
		task = task->real_parent;
		if (is_traced(task, tid_of(task)))
			return true;
	}
	return false;
}

SEC("?tp_btf/sched_process_exec")
int on_new_image(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct *memory = task->mm;

	/* The other hook on exec, which moves the thread's mark, may come before or after. */
	if (!shares_memory_with_target(task) &&
	    (SETTING(pid_level) || !is_traced(task, context[1])))
		return 0;

	u64 start = PEEK(memory, start_code), end = PEEK(memory, end_code);
	u64 entry = user_registers_of(task)->ip;
	u64 vdso = (u64)PEEK(memory, context.vdso);

	notice_exec(task, context[1], (void *)context[2]);

	u64 next = take_code_at(start, MAPPING_NEW_IMAGE);

	for (int i = 1; i < CODE_SEGMENT_LIMIT && next && next < end; i++)
		next = take_code_at(next, 0);
	if (next < end)
		take_code_at(end - 1, MAPPING_MISSED);
	if (entry < start || entry >= end)
		take_code_at(entry, 0);
	if (vdso && SETTING(images.records_mappings))
		take_code_at(vdso, MAPPING_VDSO);
	return 0;
}

/* What mmap was asked for, in case the mapping itself cannot be looked up. */
static __always_inline void describe_request(struct change *change, const u64 *args, u32 abi)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct mapped_area *area = &change->area;

	area->start = change->start;
	area->end = change->end;
	area->access = args[2] | (args[3] & MAP_SHARED ? VM_MAYSHARE : 0);
	if (args[3] & MAP_ANONYMOUS)
		return;
	area->offset = abi == ABI_COMPAT ? args[5] * FETCH_PAGE_SIZE : args[5];
	describe_mapped_file(area, (u64)file_of(task, args[4]));
}

/* Returns false if the area is of no interest. */
static __always_inline bool describe_call(struct change *change, u32 call, const u64 *args, u32 abi)
{
	bool has_probes = SETTING(images.sends_notices);

	change->is_placed = call != MEMORY_MAP || args[3] & MAP_FIXED;
	change->is_empty = call == MEMORY_MAP && args[3] & MAP_ANONYMOUS;
	change->traits = call == MEMORY_PROTECT ? TRAIT_PROTECTED : 0;
	if (call != MEMORY_REMAP && !(args[2] & VM_EXEC) && (!has_probes || args[2] & VM_WRITE))
		return false;
	/* The dynamic loader maps a whole library as data, and then each segment over that. */
	if (call == MEMORY_MAP && !(args[2] & VM_EXEC) && args[3] & (MAP_ANONYMOUS | MAP_DENYWRITE))
		return false;
	if (describe_mapped_area(&change->area, change->start))
		return true;
	if (call == MEMORY_MAP) {
		describe_request(change, args, abi);
		return true;
	}
	change->flags = MAPPING_MISSED;
	if (change->is_target)
		record_mapping(change);
	return false;
}

__noinline int take_memory_call(u32 call, u64 result, u32 is_target)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct image_control *control = images_control();
	struct change change = { .is_target = is_target };
	u64 args[CALL_ARG_COUNT];
	u32 abi = abi_of(task);

	read_arguments(args, abi, user_registers_of(task));

	u64 size = call == MEMORY_REMAP ? args[2] : args[1];

	change.start = call == MEMORY_MAP || call == MEMORY_REMAP ? result : args[0];
	change.end = change.start + ((size + (1ULL << PAGE_SHIFT) - 1) & -(1ULL << PAGE_SHIFT));
	if (call == MEMORY_UNMAP) {
		change.area = (struct mapped_area){ change.start, change.end };
		change.flags = MAPPING_GONE;
		if (SETTING(images.records_mappings) && is_target && note_code_size())
			record_mapping(&change);
	} else if (call != MEMORY_ADVISE && describe_call(&change, call, args, abi)) {
		if (!(change.area.access & VM_EXEC))
			consider_breakpoints(&change);
		else if (!take_code(&change) && SETTING(images.records_mappings))
			note_code_size();
	}
	if (!SETTING(images.sends_notices) || !control || !control->has_data_mappings ||
	    (call == MEMORY_MAP && (args[3] & (MAP_FIXED | MAP_DENYWRITE)) != MAP_FIXED))
		return 0;
	check_data_at(&change, args[0] - 1);
	check_data_at(&change, args[0] + args[1] + (-args[1] & ((1ULL << PAGE_SHIFT) - 1)));
	if (call == MEMORY_ADVISE)
		check_data_at(&change, args[0]);
	return 0;
}

SEC("?tp_btf/sys_exit")
int on_memory_call(u64 *context)
{
	use_thread_stack(context);

	const struct pt_regs *regs = (struct pt_regs *)context[0];
	struct task_struct *task = bpf_get_current_task_btf();
	u32 abi = abi_of(task), call = memory_call_of(abi, call_number(regs));
	u64 result = abi == ABI_COMPAT ? (u64)(s32)context[1] : context[1];

	bool is_target = call && shares_memory_with_target(task);

	if (!call || result_is_error(result) || !(is_target || may_have_breakpoints(task)))
		call = MEMORY_UNTOUCHED;
	if (abi == ABI_COMPAT)
		result = (u32)result;
	if (call)
		take_memory_call(call, result, is_target);

	bool was_left_waiting = await_answers();

	/* spoor may have been stopped or killed before it had taken them out of this mapping. */
	if (call && was_left_waiting) {
		take_memory_call(call, result, false);
		await_answers();
	}
	return 0;
}

/* An interrupt or a page fault can come just after padding, and leave no way to wake the guard. */
static __always_inline bool has_trapped(struct task_struct *task, const struct pt_regs *regs)
{
	u32 found = 0, count = 0;

	return (s32)call_number(regs) < 0 && !is_known_page_fault(regs) &&
	       !bpf_probe_read_user(&found, BREAKPOINT_SIZE,
				    (void *)regs->ip - BREAKPOINT_ADVANCE) &&
	       found == BREAKPOINT_WORD && read_preempt_count(&count, task) &&
	       !(count & SETTING(interrupt_bits));
}

/* On mmap_lock_start_locking; see capture/uprobes/writable_code.h. */
SEC("?raw_tp")
int before_trap_lookup(void *context)
{
	use_thread_stack(context);

	const struct image_control *control = images_control();

	if (!control || !control->has_writable_code)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	const struct pt_regs *regs = user_registers_of(task);

	if (is_kernel_worker(task) || !shares_memory_with_target(task) || !has_trapped(task, regs))
		return 0;

	struct change change = { .traits = TRAIT_EXECUTABLE };
	u64 address = regs->ip - BREAKPOINT_ADVANCE, page = 1ULL << PAGE_SHIFT;

	if (!describe_mapped_area(&change.area, address) || change.area.has_name ||
	    probed_range_of(change.area.id.node))
		return 0;
	change.start = address & -page;
	change.end = change.start + page;
	change.start -= change.start > change.area.start ? page : 0;
	change.end += change.end < change.area.end ? page : 0;
	change.traits |= change.area.access & VM_MAYSHARE ? TRAIT_SHARED : 0;
	tell_guard(&change, NOTICE_COPY);
	await_guard_without_yielding();
	return 0;
}

/* Run by spoor, on an address at which it has mapped the file. Returns false if it fails. */
SEC("?raw_tp")
int identify_file(u64 *context)
{
	struct image_control *control = images_control();
	struct mapped_area area = {};
	u64 slot = context[1];

	if (!control || !describe_mapped_area(&area, context[0]))
		return false;
	barrier_var(slot);
	control->identities[slot & (IDENTITY_SLOTS - 1)] = area.id;
	return true;
}
