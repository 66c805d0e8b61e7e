/* Whether spoor can still answer a thread that waits for it. */
#pragma once

#include "bpf/shared.h"

#define JOBCTL_STOP_PENDING (1 << 17)
#define JOBCTL_TRAP_FREEZE (1 << 23)

u64 spoor_task; /* the kernel's address of the main thread */
int spoor_task_id;

/* spoor's main thread runs this once. */
SEC("raw_tp")
int note_spoor_task(void *context)
{
	spoor_task = bpf_get_current_task();
	spoor_task_id = bpf_get_current_task_btf()->tgid;
	return 0;
}

/* Or dead. The task's memory may be another's by now, which the id of its process tells. */
static __always_inline bool task_is_stopped(u64 address, int process)
{
	struct task_struct *task = (void *)address;

	return BPF_CORE_READ(task, tgid) != process || BPF_CORE_READ(task, flags) & PF_EXITING ||
	       BPF_CORE_READ(task, pending.signal.sig[0]) & 1 << (SIGKILL - 1) ||
	       BPF_CORE_READ(task, __state) & (TASK_STOPPED_OR_TRACED | TASK_FROZEN) ||
	       BPF_CORE_READ(task, jobctl) & (JOBCTL_STOP_PENDING | JOBCTL_TRAP_FREEZE);
}

static __always_inline bool spoor_is_stopped(void)
{
	return task_is_stopped(spoor_task, spoor_task_id);
}
