/* The hooks on fork, exec and exit. */
#pragma once

#include "bpf/call_hooks.h"

/* Writes an event of the current thread after its losses. Returns false if it is lost too. */
static __always_inline bool submit_own(struct record *record, u32 size, u32 flags)
{
	return (!(flags & THREAD_HAS_LOSS) || report_loss(record->tid)) && submit(record, size);
}

static __always_inline bool is_followed(struct task_struct *parent, struct task_struct *child)
{
	if (!is_traced(parent, tid_of(parent)) || is_kernel_worker(child))
		return false;
	return SETTING(follow) == FOLLOW_ALL ||
	       (SETTING(follow) == FOLLOW_THREADS && child->tgid == parent->tgid);
}

/* Returns the size of the piece, which is 0 in spoor's own namespace. */
static __always_inline u32 describe_inner_ids(struct inner_ids_piece *piece,
					      struct task_struct *task)
{
	u32 level = task->thread_pid->level, inode = 0;

	if (level <= SETTING(pid_level))
		return 0;

	struct upid id = id_at_level(task->thread_pid, level);

	bpf_probe_read_kernel(&inode, sizeof(inode), &((struct pid_namespace *)id.ns)->ns.inum);
	piece->head = (struct piece){ .size = sizeof(piece->ids), .kind = PIECE_INNER_IDS };
	piece->ids = (struct inner_ids){ id_at_level(task->group_leader->thread_pid, level).nr,
					 id.nr, inode };
	return sizeof(*piece);
}

SEC("tp_btf/sched_process_fork")
int on_fork(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *parent = (struct task_struct *)context[0];
	struct task_struct *child = (struct task_struct *)context[1];
	u32 tid = tid_of(child);
	u8 *flags = thread_flags(tid);

	if (!flags)
		return 0;

	bool followed = is_followed(parent, child);

	if (SETTING(scope) == SCOPE_THREADS && followed != (*flags & THREAD_TRACED))
		__sync_fetch_and_add(&counters.live_threads, followed ? 1 : -1);
	/* The child starts by returning from a call that it never entered. */
	*flags = followed ? THREAD_CALL_SKIPPED | (SETTING(scope) == SCOPE_THREADS) : 0;
	if (!followed)
		return 0;
	if (counters.losses_noted)
		report_loss_of_exited_thread(tid);

	struct {
		struct fork_record fork;
		struct inner_ids_piece inner;
	} record = { {
		.task.head.kind = RECORD_FORK,
		.parent_pid = pid_of(parent),
		.parent_tid = tid_of(parent),
	} };

	/* If this is lost, the child's own records introduce it. */
	describe_task(&record.fork.task, child, tid);
	submit(&record.fork.task.head,
	       sizeof(record.fork) + describe_inner_ids(&record.inner, child));
	return 0;
}

static __always_inline u32 tid_before_exec(struct task_struct *task, u32 global_tid, u32 tid)
{
	if (global_tid == (u32)task->pid)
		return tid;
	if (!SETTING(pid_level))
		return global_tid;

	u32 *found = bpf_map_lookup_elem(&exec_callers, &global_tid);

	return found ? *found : 0;
}

static __always_inline u32 append_exec_piece(u8 *buffer, u32 used, long size)
{
	size = size < 0 ? 0 : size;
	*(struct piece *)fetch_place(buffer, used) = (struct piece){ .size = size };
	return used + sizeof(struct piece) + RECORD_ALIGN(size);
}

/*
 * Once execve succeeds, its arguments cannot be read again where they were, but the kernel has
 * copies. They go to the ring for calls, which takes large records.
 */
static __always_inline bool submit_with_strings(struct exec_record *exec, struct task_struct *task,
						struct linux_binprm *program)
{
	u32 cpu;
	struct ring *ring = call_ring_claim(&cpu);
	u64 size = task->mm->env_end - task->mm->arg_start;
	bool fits = ring && size <= SETTING(piece_limit) &&
		    ring_fill(ring) + size + 2 * FETCH_PAGE_SIZE <= SETTING(ring_size);

	if (fits) {
		u32 start = head_offset(ring);
		u32 used = start + sizeof(*exec);
		u8 *name = fetch_place(ring->data, used + sizeof(struct piece));

		used = append_exec_piece(ring->data, used,
					 program->fdpath
						 ? 0
						 : bpf_probe_read_kernel_str(name, FETCH_PAGE_SIZE,
									     program->filename));
		if (fetch_read(fetch_place(ring->data, used + sizeof(struct piece)),
			       fetch_bound_size(size), task->mm->arg_start))
			size = 0;
		used = append_exec_piece(ring->data, used, size);
		exec->task.head.size = used - start;
		exec->task.head.cpu = cpu;
		exec->task.head.time = record_time();
		*(struct exec_record *)(ring->data + start) = *exec;
		ring_publish(ring, SETTING(ring_size), used - start);
	}
	call_ring_release(ring);
	return fits;
}

/* After its last record, so that the reader finds that once it sees that no thread is left. */
static __always_inline void stop_tracing(u32 tid)
{
	if (thread_take_flags(tid) & THREAD_TRACED &&
	    __sync_fetch_and_add(&counters.live_threads, -1) <= 1)
		ring_doorbell();
}

SEC("tp_btf/sched_process_exec")
int on_exec(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = (struct task_struct *)context[0];
	struct linux_binprm *program = (struct linux_binprm *)context[2];
	u32 tid = tid_of(task);
	u32 old_tid = tid_before_exec(task, context[1], tid);
	u8 *old_place = thread_flags(old_tid);
	u8 *place = thread_flags(tid);

	if (!place || !old_place || !is_target(task, *old_place))
		return 0;

	u32 flags = *old_place;

	note_call(NULL);
	if (flags & THREAD_HAS_LOSS && !report_loss(old_tid))
		note_loss(old_tid, 0, 0, LOSS_THREAD_GONE);
	*place = flags & ~(THREAD_AWAITS_EXEC | THREAD_CALL_COLD | THREAD_HAS_LOSS);
	if (old_tid != tid)
		*old_place = 0;
	/* The call that starts the command is shown only if its entry was. */
	if (!(flags & THREAD_CALL_MASK))
		*place |= THREAD_CALL_SKIPPED;

	struct exec_record record = {
		.task.head.kind = RECORD_EXEC,
		.old_tid = old_tid,
		.arg_count = program->argc,
		.env_count = program->envc,
		.interpreted = program->interp != program->filename,
	};

	bool detaches = SETTING(detaches_at_exec) && exec_detaches(&counters, tid);

	/* As at an exit. */
	if (SETTING(detaches_at_exec))
		pin();
	record.task.head.flags = detaches ? EXEC_DETACHES : 0;
	describe_task(&record.task, task, tid);
	if (!(flags & THREAD_CALL_COLD && submit_with_strings(&record, task, program)) &&
	    !submit(&record.task.head, sizeof(record)) && (old_tid != tid || detaches))
		note_loss(old_tid, 1, 0, LOSS_THREAD_GONE);
	if (detaches)
		stop_tracing(tid);
	if (SETTING(detaches_at_exec))
		unpin();
	return 0;
}

/* seccomp kills a thread before either hook on calls. Its memory is not captured here. */
static __always_inline void record_forbidden_call(struct task_struct *task, u32 tid, u32 flags)
{
	if (!bpf_core_field_exists(task->seccomp.mode) || task->seccomp.mode != SECCOMP_MODE_DEAD ||
	    task->flags & PF_SIGNALED || SETTING(counts_only))
		return;

	struct entry_record entry = { .task.head.flags = ENTRY_LATE | ENTRY_TIMED };

	read_saved_call(&entry, task, tid);
	if (!(plans_of(entry.abi, entry.slot)->actions & CALL_SELECTED))
		return;
	if (!submit_own(&entry.task.head, sizeof(entry), flags))
		count_unplaced_loss(1, 0);
}

SEC("tp_btf/sched_process_exit")
int on_exit(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *task = (struct task_struct *)context[0];
	u32 tid = tid_of(task);
	u8 *place = thread_flags(tid);

	storage_drop(task);
	if (!place)
		return 0;

	u32 flags = *place;

	/* A switch between the record and the clearing of the mark would revive the thread. */
	pin();
	if (is_target(task, flags) || flags) {
		struct signal_struct *process = task->signal;
		struct exit_record record = {
			.task.head.kind = RECORD_EXIT,
			.task.head.flags = process->live.counter ? 0 : EXIT_LAST,
			.status = process->flags & SIGNAL_GROUP_EXIT ? process->group_exit_code
								     : task->exit_code,
		};

		drop_early_entry(tid);
		record_forbidden_call(task, tid, flags);
		describe_task(&record.task, task, tid);
		if (!submit_own(&record.task.head, sizeof(record), flags))
			note_loss(tid, 1, 0, LOSS_THREAD_GONE);
	}
	if (flags)
		stop_tracing(tid);
	unpin();
	return 0;
}
