/*
 * A call can wait before its entry is recorded: for another tracer, for a seccomp supervisor, or in
 * the hook for a page. Its start is kept here until then. User space adds the calls that it finds
 * under way. An entry counts only while its thread has THREAD_BEGAN_EARLIER.
 */
#pragma once

#include "bpf/thread_storage.h"
#include "bpf/threads.h"

#define PTRACE_AT_ENTRY 1 /* PTRACE_EVENTMSG_SYSCALL_ENTRY */
#define PTRACE_AT_EXIT 2

GROWING_HASH(early_entries, EARLY_ENTRY_LIMIT, u32, struct entry_record);

/* From the thread's saved registers alone. */
static __always_inline void read_saved_call(struct entry_record *entry, struct task_struct *task,
					    u32 tid)
{
	const struct pt_regs *regs = user_registers_of(task);

	describe_task(&entry->task, task, tid);
	entry->task.head.size = sizeof(*entry);
	entry->task.head.kind = RECORD_CALL_ENTRY;
	entry->number = call_number(regs);
	entry->abi = abi_of(task);
	entry->slot = call_slot(entry->number);
	read_arguments(entry->args, entry->abi, regs);
	entry->stack_pointer = regs->sp;
	entry->instruction_pointer = regs->ip;
}

/* For the current thread. Returns 0 if there is no room. Global, for a frame of its own. */
__noinline int note_early_entry(u32 tid, u64 start)
{
	u8 *flags = thread_flags(tid);

	if (!flags || (*flags & THREAD_BEGAN_EARLIER && bpf_map_lookup_elem(&early_entries, &tid)))
		return 1;
	if (bpf_map_update_elem(&early_entries, &tid, blank_storage, BPF_ANY))
		return 0;

	struct entry_record *entry = bpf_map_lookup_elem(&early_entries, &tid);

	if (!entry)
		return 0;
	read_saved_call(entry, bpf_get_current_task_btf(), tid);
	entry->task.head.cpu = bpf_get_smp_processor_id();
	store_release(&entry->task.head.time, start);
	*flags |= THREAD_BEGAN_EARLIER;
	return 1;
}

static __noinline void drop_early_entry(u32 tid)
{
	bpf_map_delete_elem(&early_entries, &tid);
}

/* No tracepoint comes before these waits, and seccomp's leaves no mark on the thread. */
static __always_inline bool may_wait_before_entry(struct task_struct *task, bool falls_asleep)
{
	if (task->ptrace_message == PTRACE_AT_ENTRY)
		return true;
	return bpf_core_field_exists(task->seccomp.mode) &&
	       task->seccomp.mode == SECCOMP_MODE_FILTER && falls_asleep &&
	       task->ptrace_message != PTRACE_AT_EXIT;
}
