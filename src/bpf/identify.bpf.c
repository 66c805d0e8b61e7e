/*
 * Run once by spoor itself inside a PID namespace, to learn what the kernel calls that namespace.
 */
#include "bpf/kernel.h"

char program_license[] SEC("license") = "Dual MIT/GPL";

u32 level;
u64 address;

SEC("raw_tp")
int identify(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = task->thread_pid;
	struct upid id = {};

	level = pid->level;
	bpf_probe_read_kernel(&id, sizeof(id),
			      (void *)BPF_CORE_READ(task, thread_pid) +
				      bpf_core_field_offset(pid->numbers) + level * sizeof(id));
	address = (u64)id.ns;
	return 0;
}
