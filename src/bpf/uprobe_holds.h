/*
 * Notices to spoor of what changes the probes that a process needs. A thread can be held until
 * they are armed. BPF cannot sleep on demand, so it spins, giving way to others; before any slow
 * work spoor pauses it properly (capture/uprobes/thread_pause.h) and ends the spin.
 */
#pragma once

#include "abi/uprobe.h"
#include "bpf/threads.h"

#define HOLD_TIME_LIMIT 5000000000ULL
#define HOLD_ROUND_LIMIT (1U << 23)
#define HOLD_YIELDS_PER_ROUND 8

SHARED_ARRAY(uprobe_control, sizeof(struct uprobe_control));

/* User space sizes these. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} uprobe_notices SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
} uprobe_holds SEC(".maps");

struct spin {
	u64 deadline;
	u32 key;
};

static __always_inline struct uprobe_control *uprobes_control(void)
{
	u32 first = 0;

	return bpf_map_lookup_elem(&uprobe_control, &first);
}

static __always_inline void count_unanswered(void)
{
	struct uprobe_control *control = uprobes_control();

	if (control)
		__sync_fetch_and_add(&control->unanswered, 1);
}

/* Returns whether the thread is to wait. */
static __always_inline bool send_notice(struct uprobe_notice *notice, struct task_struct *task,
					u32 state)
{
	struct uprobe_control *control = uprobes_control();
	u32 key = task->pid;

	if (!control || !(control->wanted >> notice->kind & 1))
		return false;
	notice->pid = pid_of(task);
	notice->tid = tid_of(task);
	notice->time = bpf_ktime_get_ns();
	if (control->held >> notice->kind & 1 &&
	    !bpf_map_update_elem(&uprobe_holds, &key, &state, BPF_ANY))
		notice->hold = key;
	__sync_fetch_and_add(&control->hold_count, !!notice->hold);
	if (!bpf_ringbuf_output(&uprobe_notices, notice, sizeof(*notice), BPF_RB_FORCE_WAKEUP))
		return notice->hold;
	bpf_map_delete_elem(&uprobe_holds, &key);
	__sync_fetch_and_add(&control->hold_count, -(s64) !!notice->hold);
	count_unanswered();
	return false;
}

static __always_inline void notify(u32 kind, struct task_struct *task)
{
	struct uprobe_notice notice = { kind };

	send_notice(&notice, task, HOLD_ASKED);
}

static long spin_once(u32 round, struct spin *spin)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const void *stack = (void *)((struct pt_regs *)bpf_task_pt_regs(task))->sp;
	u8 byte;

	/* Looking a page up reschedules, also in a kernel that is not preemptible. */
	for (int i = 0; i < HOLD_YIELDS_PER_ROUND; i++)
		bpf_copy_from_user_task(&byte, 1, stack, task, 0);
	return !bpf_map_lookup_elem(&uprobe_holds, &spin->key) ||
	       bpf_ktime_get_ns() > spin->deadline;
}

static __always_inline void await_release(u32 key)
{
	struct spin spin = { bpf_ktime_get_ns() + HOLD_TIME_LIMIT, key };

	bpf_loop(HOLD_ROUND_LIMIT, spin_once, &spin, 0);

	struct uprobe_control *control = uprobes_control();

	if (bpf_map_delete_elem(&uprobe_holds, &key) || !control)
		return;
	/* spoor may be stopped. It asks again when it runs. */
	control->held = 0;
	count_unanswered();
}

static __always_inline void notify_and_wait(struct uprobe_notice *notice)
{
	if (send_notice(notice, bpf_get_current_task_btf(), HOLD_WAITING))
		await_release(notice->hold);
}

static __always_inline bool is_traced(struct task_struct *task, u32 tid)
{
	u8 *flags = thread_flags(tid);

	return flags && is_target(task, *flags);
}

SEC("?tp_btf/sys_exit")
int hold_after_call(void *context)
{
	use_thread_stack(context);

	struct uprobe_control *control = uprobes_control();

	if (!control || !control->hold_count)
		return 0;

	u32 key = bpf_get_current_pid_tgid();
	u32 *state = bpf_map_lookup_elem(&uprobe_holds, &key);

	if (state) {
		*state = HOLD_WAITING;
		await_release(key);
	}
	return 0;
}

struct linux_binprm___secure {
	unsigned int secureexec : 1;
} __attribute__((preserve_access_index));

SEC("?tp_btf/sched_process_exec")
int notice_exec(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = (struct task_struct *)context[0];
	struct linux_binprm___secure *program = (void *)context[2];
	struct uprobe_notice notice = { NOTICE_EXEC };
	u32 old_tid = context[1];

	/* The other hook on exec, which moves the thread's mark, may come before or after. */
	if (!is_traced(task, tid_of(task)) && (RARE(pid_level) || !is_traced(task, old_tid)))
		return 0;
	if (old_tid != (u32)task->pid)
		notice.exec_traits |= EXEC_BY_OTHER_THREAD;
	if (BPF_CORE_READ_BITFIELD_PROBED(program, secureexec))
		notice.exec_traits |= EXEC_GAINS_RIGHTS;
	send_notice(&notice, task, HOLD_ASKED);
	return 0;
}

SEC("?tp_btf/sched_process_fork")
int notice_fork(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *parent = (struct task_struct *)context[0];
	struct task_struct *child = (struct task_struct *)context[1];

	if (child->tgid == parent->tgid)
		return 0;
	if (is_traced(parent, tid_of(parent))) {
		bool followed = settings.follow == FOLLOW_ALL || RARE(scope) != SCOPE_THREADS;
		struct uprobe_notice notice = { followed ? NOTICE_CHILD : NOTICE_STRANGER,
						.parent = pid_of(parent) };

		send_notice(&notice, child, HOLD_ASKED);
	} else if (RARE(scope) == SCOPE_CGROUP && is_target(child, 0)) {
		notify(NOTICE_NEWCOMER, child);
	}
	return 0;
}

SEC("?tp_btf/cgroup_attach_task")
int notice_newcomer(u64 *context)
{
	struct task_struct *task = (struct task_struct *)context[2];

	if (is_target(task, 0))
		notify(NOTICE_NEWCOMER, task);
	return 0;
}

/* The thread may have stopped being a target already, so this tells of any process. */
SEC("?tp_btf/sched_process_exit")
int notice_headless(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = (struct task_struct *)context[0];

	if (task->pid == task->tgid && task->signal->live.counter && !(task->flags & PF_SIGNALED) &&
	    !(task->signal->flags & SIGNAL_GROUP_EXIT))
		notify(NOTICE_HEADLESS, task);
	return 0;
}
