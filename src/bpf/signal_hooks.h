/*
 * The hooks on signals. Without a ptrace tracer the kernel never delivers two kinds that strace
 * shows: ignored ones, and those that end the process at once. They are caught as they are sent.
 */
#pragma once

#include "bpf/task_hooks.h"

#define SEND_SIG_NOINFO 0
#define SEND_SIG_PRIV 1
#define SI_USER 0
#define SI_KERNEL 0x80
#define TRACE_SIGNAL_DELIVERED 0
#define TRACE_SIGNAL_IGNORED 1
#define SIGSTOP 19
#define SIGTTOU 22

struct sent_info {
	int number, error, code, unused;
	u32 pid, uid;
};

static __always_inline bool is_shown(u32 number)
{
	return number != SIGKILL && settings.signals >> ((number - 1) & 63) & 1;
}

static __always_inline void describe_signal(struct signal_record *record,
					    struct task_struct *receiver, u32 tid, u32 number,
					    u64 info)
{
	struct sent_info *made = (struct sent_info *)record->info;
	struct task_struct *sender = bpf_get_current_task_btf();

	describe_task(&record->task, receiver, tid);
	record->task.head.kind = RECORD_SIGNAL;
	record->instruction_pointer = ((struct pt_regs *)bpf_task_pt_regs(receiver))->ip;
	if (bpf_probe_read_kernel(record->info, SIGINFO_SIZE, (void *)info)) {
		made->code = SI_KERNEL;
		if (info == SEND_SIG_NOINFO) {
			made->code = SI_USER;
			made->pid = pid_of(sender);
			made->uid = sender->cred->uid.val;
		}
	}
	made->number = number;
}

SEC("tp_btf/signal_deliver")
int on_signal_delivered(u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 number = context[0];
	u32 tid = tid_of(task);
	u8 *flags = thread_flags(tid);

	if (!flags || !is_shown(number) || !is_target(task, *flags))
		return 0;

	struct signal_record record = {};
	u64 handler = 0;

	describe_signal(&record, task, tid, number, context[1]);
	bpf_probe_read_kernel(&handler, sizeof(handler), (void *)context[2]);
	if (number >= SIGSTOP && number <= SIGTTOU && !handler)
		record.task.head.flags = SIGNAL_STOPS;
	if (submit_own(&record.task.head, sizeof(record), *flags))
		*flags &= ~THREAD_HAS_LOSS;
	else
		*flags |= note_loss(tid, 1, 0, 0);
	return 0;
}

SEC("tp_btf/signal_generate")
int on_signal_sent(u64 *context)
{
	struct task_struct *receiver = (struct task_struct *)context[2];
	u32 number = context[0];
	u32 result = context[4];
	u32 tid = tid_of(receiver);
	u8 *flags = thread_flags(tid);

	if (tid == counters.command_pid)
		__sync_fetch_and_or(&counters.command_signals, 1ULL << ((number - 1) & 63));
	if (!flags || !is_shown(number) || !is_target(receiver, *flags))
		return 0;

	struct signal_struct *process = receiver->signal;
	struct signal_record record = {};

	if (process->flags & SIGNAL_GROUP_EXIT) {
		if (result != TRACE_SIGNAL_DELIVERED || (u32)process->group_exit_code != number)
			return 0;
		record.task.head.flags = SIGNAL_FATAL;
	} else if (result == TRACE_SIGNAL_IGNORED) {
		record.task.head.flags = SIGNAL_IGNORED;
	} else {
		return 0;
	}
	describe_signal(&record, receiver, tid, number, context[1]);
	if (!submit(&record.task.head, sizeof(record)))
		count_unplaced_loss(1, 0);
	return 0;
}
