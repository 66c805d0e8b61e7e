/* Notices of processes that may lack what the subscribers of capture/images have armed. */
#pragma once

#include "bpf/holds.h"

static __always_inline void notice_exec(struct task_struct *task, u32 old_tid, void *program)
{
	u32 traits = old_tid == (u32)task->pid ? 0 : TRAIT_OTHER_THREAD;

	if (BPF_CORE_READ_BITFIELD_PROBED((struct linux_binprm *)program, secureexec))
		traits |= TRAIT_GAINS_RIGHTS;
	if (traits)
		notify(task, NOTICE_EXEC, traits, 0);
}

SEC("?tp_btf/sched_process_fork")
int notice_fork(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *parent = (struct task_struct *)context[0];
	struct task_struct *child = (struct task_struct *)context[1];
	bool followed = SETTING(follow) == FOLLOW_ALL || SETTING(scope) != SCOPE_THREADS;
	u32 kind = followed ? NOTICE_CHILD : NOTICE_UNFOLLOWED_CHILD;

	if (child->tgid == parent->tgid)
		return 0;
	if (!is_traced(parent, tid_of(parent))) {
		if (SETTING(scope) != SCOPE_CGROUP || !is_target(child, 0))
			return 0;
		kind = NOTICE_CGROUP_JOIN;
	}
	pin();
	notify(child, kind, 0, pid_of(parent));
	unpin();
	return 0;
}

SEC("?tp_btf/cgroup_attach_task")
int notice_cgroup_join(u64 *context)
{
	struct task_struct *task = (struct task_struct *)context[2];

	if (is_target(task, 0))
		notify(task, NOTICE_CGROUP_JOIN, 0, 0);
	return 0;
}
