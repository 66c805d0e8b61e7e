/*
 * The hooks on signals. Without a ptrace tracer the kernel never delivers two kinds that strace
 * shows: ignored ones, and those that end the process at once. They are caught as they are sent.
 */
#pragma once

#include "bpf/task_hooks.h"
#include "bpf/task_ids.h"

#define SEND_SIG_NOINFO 0
#define SI_USER 0
#define SI_TKILL (-6)
#define SI_KERNEL 0x80
#define TRACE_SIGNAL_DELIVERED 0
#define TRACE_SIGNAL_IGNORED 1
#define CLD_EXITED 1
#define CLD_DUMPED 3
#define WNOWAIT 0x01000000
#define SIGCHLD 17
#define SIGSTOP 19
#define SIGTTOU 22
#define ANCESTOR_LIMIT 8

struct sent_info {
	int number, error, code, unused;
	u32 pid, uid;
};

struct named_signal {
	struct signal_record signal;
	struct task_names_piece sender;
};

static __always_inline bool is_shown(u32 number)
{
	return number != SIGKILL && SETTING(signals) >> ((number - 1) & 63) & 1;
}

static __always_inline void describe_signal(struct signal_record *record,
					    struct task_struct *receiver, u32 tid, u32 number,
					    u64 info)
{
	struct sent_info *made = (struct sent_info *)record->info;
	struct task_struct *sender = bpf_get_current_task_btf();

	describe_task(&record->task, receiver, tid);
	record->task.head.kind = RECORD_SIGNAL;
	if (bpf_probe_read_kernel(record->info, SIGINFO_SIZE, (void *)info)) {
		made->code = SI_KERNEL;
		if (info == SEND_SIG_NOINFO) {
			made->code = SI_USER;
			made->pid = sender->tgid;
			made->uid = sender->cred->uid.val;
		}
	}
	made->number = number;
}

/* Returns the size of the record. The decoder knows whether this signal has a sender. */
static __always_inline u32 name_sender(struct named_signal *record, struct task_struct *receiver)
{
	if (!SETTING(describes_tasks) || !can_find_pids())
		return sizeof(record->signal);

	struct task_id id = { ID_PROCESS, ((struct sent_info *)record->signal.info)->pid };
	struct pid *user = PEEK(receiver, thread_pid);

	record->sender.head =
		(struct piece){ task_key(id), sizeof(struct task_names), .kind = PIECE_TASK_NAMES };
	describe_names(&record->sender.names, user, find_pid(user, id.number), id.role);
	return sizeof(*record);
}

/*
 * Only SIGSTOP stops a process group that no shell of its session is left to continue. The kernel
 * asks every member for such a parent; this asks the ancestors, where shells are found.
 */
static __always_inline bool is_orphaned(struct task_struct *task)
{
	struct signal_struct *own = task->signal;

	for (int depth = 0; depth < ANCESTOR_LIMIT; depth++) {
		task = task->real_parent;

		struct signal_struct *other = task->signal;

		if (other->pids[PIDTYPE_PGID] != own->pids[PIDTYPE_PGID])
			return other->pids[PIDTYPE_SID] != own->pids[PIDTYPE_SID];
	}
	return false;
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

	struct named_signal named = {};
	struct signal_record *record = &named.signal;
	u64 handler = 0;

	record->instruction_pointer = user_registers_of(task)->ip;
	describe_signal(record, task, tid, number, context[1]);
	bpf_probe_read_kernel(&handler, sizeof(handler), (void *)context[2]);
	if (number == SIGSTOP ||
	    (number > SIGSTOP && number <= SIGTTOU && !handler && !is_orphaned(task)))
		record->task.head.flags = SIGNAL_STOPS;

	u32 size = name_sender(&named, task);

	if ((!(*flags & THREAD_HAS_LOSS) || report_loss(tid)) &&
	    submit_with_stack(NULL, &record->task.head, size))
		*flags &= ~THREAD_HAS_LOSS;
	else
		*flags |= note_loss(tid, 1, 0, 0);
	return 0;
}

/* A signal for a whole process names its leader, which may have exited, or may block it. */
static __always_inline bool can_take(struct task_struct *task, u32 number)
{
	return !(task->flags & PF_EXITING) && !(task->blocked.sig[0] >> ((number - 1) & 63) & 1);
}

static __always_inline struct task_struct *other_taker(struct task_struct *leader, bool fatal)
{
	struct task_struct *sender = bpf_get_current_task_btf();

	return !fatal && sender->tgid == leader->tgid ? sender : leader->signal->curr_target;
}

/* At this point the sender's pid is not yet that of the receiver's namespace. */
static __always_inline void translate_sender(struct sent_info *info, struct task_struct *receiver)
{
	struct task_struct *sender = bpf_get_current_task_btf();
	struct pid *own = receiver->thread_pid, *other = sender->group_leader->thread_pid;
	u32 level = own->level;

	if ((info->code != SI_USER && info->code != SI_TKILL) || (!level && !other->level))
		return;

	struct upid id = id_at_level(other, level);

	info->pid = other->level >= level && id.ns == id_at_level(own, level).ns ? id.nr : 0;
}

/* The signal would be delivered after the parent's wait, when the child's id means nothing. */
static __always_inline bool is_reaped_first(const struct sent_info *info,
					    struct task_struct *parent)
{
	struct signal_struct *process = PEEK(parent, signal);
	struct list_head *waiters = ADDRESS_OF(process, wait_chldexit.head);

	if (info->number != SIGCHLD || info->code < CLD_EXITED || info->code > CLD_DUMPED)
		return false;

	void *first = PEEK(waiters, next);
	struct wait_opts *wait = first - bpf_core_field_offset(struct wait_opts, child_wait.entry);
	struct pid *awaited = PEEK(wait, wo_pid);

	return first != waiters && !(PEEK(wait, wo_flags) & WNOWAIT) &&
	       (PEEK(wait, wo_type) ||
		awaited == PEEK((struct task_struct *)bpf_get_current_task(), thread_pid));
}

SEC("tp_btf/signal_generate")
int on_signal_sent(u64 *context)
{
	struct task_struct *receiver = (struct task_struct *)context[2];
	u32 number = context[0];
	u32 result = context[4];
	bool to_process = (u32)context[3];

	if (tid_of(receiver) == counters.command_pid)
		__sync_fetch_and_or(&counters.command_signals, 1ULL << ((number - 1) & 63));
	if (!is_shown(number))
		return 0;

	struct signal_struct *process = receiver->signal;
	struct named_signal named = {};
	struct signal_record *record = &named.signal;

	if (process->flags & SIGNAL_GROUP_EXIT) {
		if (result != TRACE_SIGNAL_DELIVERED || (u32)process->group_exit_code != number)
			return 0;
		record->task.head.flags = SIGNAL_FATAL;
	} else if (result == TRACE_SIGNAL_IGNORED) {
		record->task.head.flags = SIGNAL_IGNORED;
	} else {
		return 0;
	}
	/* The verifier gives registers only for the task that the hook names. */
	if (to_process && !can_take(receiver, number))
		receiver = other_taker(receiver, result == TRACE_SIGNAL_DELIVERED);
	else
		record->instruction_pointer = user_registers_of(receiver)->ip;

	u32 tid = tid_of(receiver);

	if (!is_traced(receiver, tid))
		return 0;
	describe_signal(record, receiver, tid, number, context[1]);
	translate_sender((struct sent_info *)record->info, receiver);

	u32 size = name_sender(&named, receiver);

	if (SETTING(describes_tasks) && is_reaped_first((struct sent_info *)record->info, receiver))
		named.sender.names = (struct task_names){};

	bool has_stack = stacks_are_wanted() &&
			 receiver->pid == ((struct task_struct *)bpf_get_current_task_btf())->pid;

	if (!(has_stack ? submit_with_stack(NULL, &record->task.head, size)
			: submit(&record->task.head, size)))
		count_unplaced_loss(1, 0);
	return 0;
}
