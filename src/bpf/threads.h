/* Which threads are traced, and what spoor's PID namespace calls them. */
#pragma once

#include "bpf/shared.h"

#define CGROUP_DEPTH_LIMIT 64

static __always_inline struct upid id_at_level(struct pid *pid, u32 level)
{
	struct upid id = {};

	bpf_probe_read_kernel(&id, sizeof(id),
			      (void *)pid + bpf_core_field_offset(pid->numbers) +
				      level * sizeof(id));
	return id;
}

/* Returns 0 for a task that spoor's namespace cannot see. */
static __always_inline u32 id_in_namespace(struct pid *pid)
{
	if (pid->level < SETTING(pid_level))
		return 0;

	struct upid id = id_at_level(pid, SETTING(pid_level));

	return (u64)id.ns == SETTING(pid_namespace) ? id.nr : 0;
}

static __always_inline u32 tid_of(struct task_struct *task)
{
	return SETTING(pid_level) ? id_in_namespace(task->thread_pid) : task->pid;
}

static __always_inline u32 pid_of(struct task_struct *task)
{
	return SETTING(pid_level) ? id_in_namespace(task->group_leader->thread_pid) : task->tgid;
}

static __always_inline void *thread_slot(void *tables, u32 which, u32 tid, u32 size)
{
	u8 *table = bpf_map_lookup_elem(tables, &which);
	u64 index = thread_index(tid);

	if (!table || !tid)
		return NULL;
	/* Older verifiers refuse the addition if the compiler moves it before the test. */
	barrier_var(table);
	barrier_var(index);
	return table + (index & (THREAD_LIMIT - 1)) * size;
}

static __always_inline u8 *thread_flags(u32 tid)
{
	return thread_slot(&threads, 0, tid, 1);
}

static __always_inline bool is_kernel_worker(struct task_struct *task)
{
	return task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER);
}

static __always_inline bool is_in_cgroup(struct task_struct *task)
{
	struct cgroup_subsys_state *state = &task->cgroups->dfl_cgrp->self;

	for (int depth = 0; state && depth < CGROUP_DEPTH_LIMIT; depth++) {
		if (state->cgroup->kn->id == SETTING(cgroup_id))
			return true;
		state = state->parent;
	}
	return false;
}

static __always_inline bool is_target(struct task_struct *task, u8 flags)
{
	if (SETTING(scope) == SCOPE_THREADS)
		return flags & THREAD_TRACED;
	if (pid_of(task) == SETTING(own_pid) || is_kernel_worker(task))
		return false;
	return SETTING(scope) == SCOPE_ALL || is_in_cgroup(task);
}

static __always_inline bool is_traced(struct task_struct *task, u32 tid)
{
	u8 *flags = thread_flags(tid);

	return flags && is_target(task, *flags);
}

/* Clears a thread's byte and returns what it held. Attaching may race to do the same. */
static __always_inline u8 thread_take_flags(u32 tid)
{
	u32 first = 0;
	u8 *table = bpf_map_lookup_elem(&threads, &first);
	u64 index = thread_index(tid);
	u32 shift = index % 4 * 8;

	barrier_var(index);
	if (!table)
		return 0;
	return __sync_fetch_and_and((u32 *)(table + (index & (THREAD_LIMIT - 4))),
				    ~(0xffU << shift)) >>
	       shift;
}

static __always_inline void copy_comm(char *to, struct task_struct *task)
{
	const u64 *comm = (const u64 *)task->comm;

	((u64 *)to)[0] = comm[0];
	((u64 *)to)[1] = comm[1];
}

static __always_inline void describe_task(struct task_record *record, struct task_struct *task,
					  u32 tid)
{
	record->head.pid = pid_of(task);
	record->head.tid = tid;
	copy_comm(record->comm, task);
}
