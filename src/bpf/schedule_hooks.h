/* The hooks on context switches and wake-ups. They cannot keep a thread's count of losses. */
#pragma once

#include "abi/schedule.h"
#include "bpf/call_hooks.h"
#include "bpf/cpu_variables.h"

#define SERVING_SOFTIRQ 0x100

/* Returns the id of a target that has begun and not ended, else 0. */
static __always_inline u32 scheduled_tid(struct task_struct *task)
{
	u32 tid = tid_of(task);
	u8 *flags = thread_flags(tid);

	if (!flags || *flags & THREAD_AWAITS_EXEC || !is_target(task, *flags))
		return 0;
	return SETTING(scope) != SCOPE_THREADS && task->flags & PF_EXITING ? 0 : tid;
}

static __always_inline void describe_both(struct schedule_record *record, struct task_struct *task,
					  u32 tid, struct task_struct *peer)
{
	describe_task(&record->task, task, tid);
	record->peer.pid = pid_of(peer);
	record->peer.tid = tid_of(peer);
	copy_comm(record->peer.comm, peer);
	record->priority = task->prio;
	record->peer_priority = peer->prio;
	record->last_cpu = task->thread_info.cpu;
}

/* A thread that meant to sleep stays runnable if it is preempted first, or has a signal. */
static __always_inline u8 switch_flags(bool preempted, u32 wanted, u32 state)
{
	if (preempted || !wanted || !state)
		return 0;
	return SWITCH_BLOCKED | (wanted & TASK_UNINTERRUPTIBLE ? SWITCH_UNINTERRUPTIBLE : 0) |
	       (wanted & TASK_STOPPED_OR_TRACED ? SWITCH_STOPPED : 0) |
	       (state == TASK_WAKING ? SWITCH_WAKING : 0);
}

SEC("?tp_btf/sched_switch")
int on_schedule(u64 *context)
{
	struct task_struct *previous = (struct task_struct *)context[1];
	struct task_struct *next = (struct task_struct *)context[2];
	u32 tid = scheduled_tid(previous);

	watch_for_early_wait(context);
	if (tid) {
		struct schedule_record record = { .task.head.kind = RECORD_SWITCH_OUT };

		record.task.head.flags = switch_flags(context[0], context[3], previous->__state);
		describe_both(&record, previous, tid, next);
		if (!(stacks_are_wanted() && record.task.head.flags
			      ? submit_with_stack(context, &record.task.head, sizeof(record))
			      : submit_pinned(&record.task.head, sizeof(record))))
			count_unplaced_loss(1, 0);
	}
	tid = scheduled_tid(next);
	if (tid) {
		struct task_record record = { .head.kind = RECORD_SWITCH_IN };

		describe_task(&record, next, tid);
		if (!submit_pinned(&record.head, sizeof(record)))
			count_unplaced_loss(1, 0);
	}
	return 0;
}

static __always_inline u8 wakeup_flags(struct task_struct *current)
{
	u32 count;

	if (!read_preempt_count(&count, current))
		return WAKEUP_CONTEXT_UNKNOWN;
	if (count & SETTING(interrupt_bits))
		return WAKEUP_INTERRUPT;
	return count & SERVING_SOFTIRQ ? WAKEUP_SOFTIRQ : 0;
}

SEC("?tp_btf/sched_waking")
int on_waking(u64 *context)
{
	struct task_struct *task = (struct task_struct *)context[0];
	u32 tid = scheduled_tid(task);

	if (tid) {
		struct task_struct *current = bpf_get_current_task_btf();
		struct schedule_record record = { .task.head = { .kind = RECORD_WAKEUP,
								 .flags = wakeup_flags(current) } };

		describe_both(&record, task, tid, current);
		if (!submit_pinned(&record.task.head, sizeof(record)))
			count_unplaced_loss(1, 0);
	}
	return 0;
}
