/* The hooks on system call entry and exit. */
#pragma once

#include "bpf/call_pairs.h"
#include "bpf/hook_copy.h"
#include "bpf/mark_hooks.h"

/* In a PID namespace: the id that a thread had before execve gave it its leader's. */
MAP(exec_callers, LRU_HASH, 1, u32, u32);

static __always_inline u32 slot_of(u32 abi, u32 number, const struct pt_regs *regs)
{
	return slot_of_call(call_plans[abi & 1], abi, number, first_i386_argument(regs));
}

__noinline int read_socketcall_arguments(struct call *call)
{
	if (!call)
		return 0;

	u32 words[CALL_ARG_COUNT] = {};
	u64 size = plans_of(ABI_I386, call->slot)->argument_count * sizeof(u32);

	barrier_var(size);
	if (size > sizeof(words) || fetch_read(words, size, call->args[1])) {
		call->slot = I386_SOCKETCALL;
		return 0;
	}
	for (int i = 0; i < CALL_ARG_COUNT; i++)
		call->args[i] = words[i];
	return 0;
}

static __always_inline void read_registers(struct call *call, const struct pt_regs *regs)
{
	read_arguments(call->args, call->abi, regs);
	if (ABI_COMPAT == ABI_I386 && is_socket_subcall(call->slot))
		read_socketcall_arguments(call);
	call->plan = plans_of(call->abi, call->slot)->entry;
	call->stack_pointer = regs->sp;
	call->instruction_pointer = regs->ip;
}

/* For a call that may have begun before this hook. Global, so that it is verified once. */
__noinline int find_start(struct call *call, u32 flags)
{
	if (!call)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	u32 tid = call->tid; /* Linux 6.1 wants a key on the stack */
	const struct entry_record *early = bpf_map_lookup_elem(&early_entries, &tid);
	u32 found = early ? early->task.head.flags & ENTRY_ATTACHED : 0;

	if (!(flags & THREAD_BEGAN_EARLIER)) {
		/* Its filter has answered at once. */
		if (bpf_core_field_exists(task->seccomp.mode) && task->seccomp.mode)
			call->flags |= ENTRY_TIMED;
	} else if (early && (!found || early->number == call->number)) {
		/* Another tracer may have changed the call, but the wait is still its own. */
		call->flags |= ENTRY_DELAYED | found;
		if (!found && call->flags & ENTRY_LATE)
			call->flags |= ENTRY_TIMED;
		call->extra.key = early->task.head.time;
	}
	if (early)
		drop_early_entry(tid);
	if (entry_lacks_start(call->flags))
		__sync_fetch_and_add(&counters.calls_without_start, 1);
	return 0;
}

/* Returns the thread's new flags. */
static __always_inline u32 begin_call(struct call *call, u32 flags, bool is_late)
{
	if (is_late || flags & THREAD_BEGAN_EARLIER)
		find_start(call, flags);
	flags &= ~(THREAD_CALL_MASK | THREAD_AWAITS_EXEC | THREAD_BEGAN_EARLIER);
	if (timing_is_on()) {
		if (!timing_start(call->abi, call->slot, call->extra.key))
			goto lost;
		flags |= THREAD_CALL_TIMED;
		if (SETTING(counts_only))
			return flags;
		/* The reader judges such a call, and may have shown it already. */
		call->hold = !entry_lacks_start(call->flags);
	}
	if (flags & THREAD_HAS_LOSS) {
		if (!call_ring_has_room() || !report_loss(call->tid))
			goto lost;
		flags &= ~THREAD_HAS_LOSS;
	}

	call->kind = RECORD_CALL_ENTRY;
	switch (record_call(call)) {
	case OUTCOME_RECORDED:
		return flags | THREAD_CALL_RECORDED;
	case OUTCOME_RECORDED_COLD:
		return flags | THREAD_CALL_RECORDED | THREAD_CALL_COLD;
	case OUTCOME_HELD:
		return flags;
	}
lost:
	return (flags & ~THREAD_CALL_MASK) | THREAD_CALL_SKIPPED | note_loss(call->tid, 1, 0, 0);
}

/*
 * Counts or filters a timed call. Returns the thread's new flags. Not inlined, as the hook's frame
 * lies under all of record_call()'s, and together they may take 512 bytes.
 */
__noinline u32 end_timing(struct call *call, u32 flags)
{
	struct timing *timing = timing_of(bpf_get_current_task_btf());

	if (!call)
		return flags;
	if (!timing)
		return flags | note_loss(call->tid, !(flags & THREAD_CALL_RECORDED), 0, 0);

	u64 held = timing->held_size;

	/* Before the clock is read; see capture/bpf/running_calls.c. */
	timing->held_size = 0;
	/* A switch between these would take more off the duration than is in it. */
	pin();

	u64 duration = bpf_ktime_get_ns() - timing->entered;
	u64 cpu_time = duration - timing->off_cpu;

	unpin();

	if (SETTING(measures_cpu_time))
		call->extra = (struct piece){ cpu_time, .kind = PIECE_CPU_TIME };
	if (duration < SETTING(shortest_call))
		return flags;
	if (SETTING(counts_only)) {
		if (!(call->flags & RETURN_DYING))
			timing_count(timing, call->number,
				     SETTING(measures_cpu_time) ? cpu_time : duration,
				     result_is_error(call->result));
	} else if (SETTING(shortest_call) && held) {
		flags |= record_held_entry(timing, held) ? THREAD_CALL_RECORDED
							 : note_loss(call->tid, 1, 0, 0);
	}
	return flags;
}

static __always_inline void enter_call(const struct pt_regs *regs, u32 number, u32 abi, u32 slot,
				       const struct call_plans *plans)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 tid = tid_of(task);
	u8 *flags = thread_flags(tid);

	if (!flags || !is_target(task, *flags))
		return;
	if (!(plans->actions & CALL_EXECS)) {
		if (*flags & THREAD_AWAITS_EXEC)
			return;
	} else if (SETTING(pid_level) && task->pid != task->tgid) {
		u32 global_tid = task->pid;

		bpf_map_update_elem(&exec_callers, &global_tid, &tid, BPF_ANY);
	}
	if (!(plans->actions & CALL_SELECTED) ||
	    (plans->mark_role == ROLE_PRCTL && hides_call(abi, slot)))
		return;

	note_call(regs);

	struct call call = { .number = number, .abi = abi, .slot = slot, .tid = tid };

	read_registers(&call, regs);
	*flags = begin_call(&call, *flags, false);
}

static __always_inline void take_entry(const struct pt_regs *regs, u32 number)
{
	u32 abi = abi_of(bpf_get_current_task_btf());
	u32 slot = slot_of(abi, number, regs);
	const struct call_plans *plans = plans_of(abi, slot);

	if (plans->actions & (CALL_SELECTED | CALL_EXECS))
		enter_call(regs, number, abi, slot, plans);
	/* Last, so that the call's own entry has the old time of day. */
	if (plans->actions & CALL_SETS_CLOCK) {
		u64 now = bpf_ktime_get_ns();

		add_clock_note(&counters.clock_notes, now, bpf_ktime_get_tai_ns() - now);
	}
}

static __always_inline bool has_begun(struct task_struct *task, u32 flags)
{
	return !(flags & THREAD_AWAITS_EXEC) && is_target(task, flags);
}

static __always_inline void take_exit(const struct pt_regs *regs, s64 result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 tid = tid_of(task);
	u8 *place = thread_flags(tid);

	if (!place || (SETTING(scope) == SCOPE_THREADS && !*place))
		return;
	if (*place & (THREAD_CALL_RECORDED | THREAD_CALL_TIMED) && !is_noted_call(regs))
		*place &= ~THREAD_CALL_MASK;

	u32 flags = *place;
	u32 abi = abi_of(task);
	u32 number = call_number(regs);
	u32 slot = slot_of(abi, number, regs);
	const struct call_plans *own_plans = plans_of(abi, slot);
	bool unseen = !(flags & THREAD_CALL_MASK);
	/* sigreturn leaves -1 for a number. */
	bool unwanted = unseen && (!(own_plans->actions & CALL_SELECTED) || number == -1U ||
				   !has_begun(task, flags));
	bool marks = may_mark(own_plans) && has_begun(task, flags);

	if (unwanted && flags & THREAD_BEGAN_EARLIER)
		*place = flags &= ~THREAD_BEGAN_EARLIER;
	if (unwanted && !marks)
		return;

	struct call call = { .number = number, .abi = abi, .slot = slot, .tid = tid };

	read_registers(&call, regs);
	if (unseen && !unwanted && !is_hidden_call(own_plans, call.args)) {
		call.flags = ENTRY_LATE;
		flags = begin_call(&call, flags, true);
	} else if (flags & THREAD_CALL_COLD) {
		call.kind = RECORD_CALL_ENTRY;
		call.flags = ENTRY_REREAD;
		record_call(&call);
	}

	call.result = result;
	if (abi == ABI_COMPAT)
		call.result = result_is_error((s32)call.result) ? (s64)(s32)call.result
								: (s64)(u32)call.result;
	call.flags = is_being_killed(task) ? RETURN_DYING : 0;
	if (timing_is_on() && flags & THREAD_CALL_TIMED)
		flags = end_timing(&call, flags);
	if (!SETTING(counts_only) && flags & THREAD_CALL_RECORDED) {
		const struct call_plans *plans = plans_of(abi, call.slot);

		call.kind = RECORD_CALL_EXIT;
		call.hold = false;
		call.plan = result_is_error(call.result) ? plans->failure : plans->success;
		if (record_call(&call) == OUTCOME_LOST)
			flags |= note_loss(tid, 0, 1, 0);
	}
	if (marks)
		flags = record_mark(&call, own_plans, flags);
	*place = flags & ~(THREAD_CALL_MASK | THREAD_BEGAN_EARLIER);
}

SEC("tp_btf/sys_enter")
int on_call_entry(u64 *context)
{
	use_thread_stack(context);
	take_entry((struct pt_regs *)context[0], context[1]);
	return 0;
}

SEC("tp_btf/sys_exit")
int on_call_exit(u64 *context)
{
	use_thread_stack(context);
	take_exit((struct pt_regs *)context[0], (s64)context[1]);
	keep_pace();
	return 0;
}

/* The start of the records of raw_syscalls. */
struct raw_call {
	u64 common;
	s64 number;
	s64 result;
};

/* Returning 0 would hide the hit from others who trace it with perf. */
SEC("?backstop/sys_enter")
int entry_backstop(const struct raw_call *call)
{
	if (backstop_takes_event(HOOK_CALL_ENTRY))
		take_entry(user_registers_of(bpf_get_current_task_btf()), call->number);
	return 1;
}

SEC("?backstop/sys_exit")
int exit_backstop(const struct raw_call *call)
{
	if (backstop_takes_event(HOOK_CALL_EXIT)) {
		take_exit(user_registers_of(bpf_get_current_task_btf()), call->result);
		keep_pace();
	}
	return 1;
}

/* The arguments are those of sched_switch. */
static __always_inline void watch_for_early_wait(const u64 *context)
{
	struct task_struct *task = (struct task_struct *)context[1];

	if (!may_wait_before_entry(task, !context[0] && context[3]))
		return;

	u32 tid = tid_of(task);
	u8 *flags = thread_flags(tid);

	if (!flags || *flags & THREAD_CALL_MASK || !has_begun(task, *flags) ||
	    task->flags & PF_EXITING)
		return;

	const struct pt_regs *regs = user_registers_of(task);
	u32 abi = abi_of(task);

	if (call_lacks_result(regs) &&
	    plans_of(abi, slot_of(abi, call_number(regs), regs))->actions & CALL_SELECTED &&
	    !note_early_entry(tid, bpf_ktime_get_ns()))
		__sync_fetch_and_add(&counters.untimed_waits, 1);
}

/* on_schedule() does the first half too, and may stand in for this. */
SEC("?tp_btf/sched_switch")
int on_switch(u64 *context)
{
	watch_for_early_wait(context);
	if (SETTING(measures_cpu_time))
		timing_switch((struct task_struct *)context[1], (struct task_struct *)context[2]);
	return 0;
}
