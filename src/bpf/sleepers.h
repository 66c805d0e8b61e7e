/* Lists the traced threads that are asleep in a call, with the registers that /proc lacks. */
#pragma once

#include "bpf/early_entries.h"

struct bpf_iter_meta {
	struct seq_file *seq;
};

SEC("?iterator")
int list_sleeper(u64 *context)
{
	struct seq_file *out = ((struct bpf_iter_meta *)context[0])->seq;
	struct task_struct *task = (struct task_struct *)context[1];

	if (!task || !task->__state || task->flags & PF_EXITING)
		return 0;

	u32 tid = tid_of(task);

	if (!is_traced(task, tid) || call_number(user_registers_of(task)) == -1U)
		return 0;

	/* A whole struct sleeper is larger than the stack. */
	union {
		struct sleeper_state state;
		struct entry_record call;
	} part = {};

	read_saved_call(&part.call, task, tid);
	bpf_seq_write(out, &part.call, sizeof(part.call));
	__builtin_memset(&part, 0, sizeof(part.call));
	take_user_registers(&part.state.registers, task);
	part.state.registers.image = image_id(task);
	part.state.thread_pointer = thread_pointer(task);
	part.state.is_stopped = task->__state & TASK_STOPPED_OR_TRACED;
	bpf_seq_write(out, &part.state, sizeof(part.state));
	return 0;
}
