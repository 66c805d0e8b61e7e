/* The threads that a timeline knows: adding one, ending its call, and forgetting it. */
#include <stdlib.h>

#include "base/memory.h"
#include "event/names.h"
#include "event/timeline_internal.h"

void emit_without_task(struct timeline *timeline, const struct task_record *record,
		       struct event event)
{
	struct task unknown = { { record->head.pid, record->head.tid } };

	memcpy(unknown.thread.comm, record->comm, COMM_SIZE);
	emit(timeline, &unknown, &event);
}

void emit_signal(struct timeline *timeline, struct task *task, enum event_kind kind,
		 const struct signal_record *record)
{
	emit(timeline, task,
	     &(struct event){ kind, .record = kind == EVENT_SIGNAL ? &record->task.head : NULL,
			      .signal = { record, timeline->decoder, signal_number(record) } });
}

void leave_holders(struct timeline *timeline, struct task *task)
{
	if (task->is_holder)
		TAILQ_REMOVE(&timeline->holders, task, in_holders);
	task->is_holder = false;
}

void release_signals(struct timeline *timeline, struct task *task)
{
	leave_holders(timeline, task);
	for (size_t done = 0; done < task->held_signals.size;) {
		const struct signal_record *record =
			(const void *)(task->held_signals.bytes + done);

		emit_signal(timeline, task, EVENT_SIGNAL, record);
		done += record->task.head.size;
	}
	task->held_signals.size = 0;
}

static inline bool is_restart(const struct call *call)
{
	return call->name[2] == 's' && !strcmp(call->name, "restart_syscall");
}

void end_call(struct timeline *timeline, struct task *task, enum call_state state,
	      const struct return_record *exit)
{
	if (!task->thread.call)
		return;
	task->thread.call = NULL;
	task->dying_result.size = 0;
	task->call.state = state;
	task->call.exit = exit;
	emit_call(timeline, task, EVENT_CALL_END);
	if (!is_restart(&task->call)) {
		bool is_last = (exit && exit->result == -ERROR_RESTART_BLOCK) ||
			       timeline->decoder->sees_all_calls;

		task->call.interrupted =
			is_last && task->call.name != task->unknown_name ? task->call.name : NULL;
	}
	if (task->held_signals.size)
		release_signals(timeline, task);
}

static void join_process(struct timeline *timeline, struct task *task)
{
	struct task_list *threads =
		hash_map_ensure(&timeline->processes, task->thread.pid, sizeof(*threads));

	if (TAILQ_EMPTY(threads))
		TAILQ_INIT(threads);
	TAILQ_INSERT_TAIL(threads, task, in_process);
}

static void leave_process(struct timeline *timeline, struct task *task)
{
	struct task_list *threads = hash_map_find(&timeline->processes, task->thread.pid);

	TAILQ_REMOVE(threads, task, in_process);
	if (TAILQ_EMPTY(threads))
		free(hash_map_remove(&timeline->processes, task->thread.pid));
}

void free_task(struct timeline *timeline, struct task *task)
{
	APPEND(timeline->free_indices, timeline->free_index_count, task->thread.index);
	leave_process(timeline, task);
	leave_holders(timeline, task);
	leave_namespace(&timeline->namespaces, &task->thread);
	buffer_free(&task->entry);
	buffer_free(&task->dying_result);
	buffer_free(&task->held_signals);
	free(task);
}

void forget_task(struct timeline *timeline, struct task *task)
{
	hash_map_remove(&timeline->tasks, task->thread.tid);
	timeline->latest = NULL;
	free_task(timeline, task);
}

/* What the first record of a thread says of it. */
static enum run_state first_state(const struct record *record)
{
	switch (record->kind) {
	case RECORD_ATTACH:
		return record->flags & ATTACH_ASLEEP	 ? RUN_BLOCKED
		       : record->flags & ATTACH_ON_CPU	 ? RUN_RUNNING
		       : record->flags & ATTACH_RUNNABLE ? RUN_WAITING
							 : RUN_UNKNOWN;
	case RECORD_FORK:
	case RECORD_SWITCH_IN:
		return RUN_WAITING;
	case RECORD_WAKEUP:
		return RUN_BLOCKED;
	case RECORD_CALL_ENTRY:
		return record->flags & ENTRY_RESUMED ? RUN_BLOCKED : RUN_RUNNING;
	case RECORD_SIGNAL:
	case RECORD_LOSS:
	case RECORD_MARK:
		return RUN_UNKNOWN;
	default:
		return RUN_RUNNING;
	}
}

struct task *add_task(struct timeline *timeline, const struct task_record *record)
{
	const struct record *head = &record->head;
	struct task *task = allocate(1, sizeof(*task));
	struct event event = { EVENT_ATTACH, .attach.cause = ATTACH_FOUND };

	if (head->kind == RECORD_FORK) {
		event.attach.cause = ATTACH_FORKED;
		event.attach.parent_tid = ((const struct fork_record *)record)->parent_tid;
		task->thread.parent_pid = ((const struct fork_record *)record)->parent_pid;
	} else if (head->kind == RECORD_ATTACH) {
		event.attach.cause = head->flags & ATTACH_RESUMED ? ATTACH_EARLIER : ATTACH_ASKED;
		event.attach.is_stopped = head->flags & ATTACH_STOPPED;
		event.attach.thread_count = ((const struct attach_record *)record)->thread_count;
		task->thread.parent_pid = ((const struct attach_record *)record)->parent_pid;
	}
	event.attach.parent_pid = task->thread.parent_pid;
	task->thread.serial = ++timeline->serials;
	task->thread.index = timeline->free_index_count
				     ? timeline->free_indices[--timeline->free_index_count]
				     : ++timeline->indices;
	task->thread.pid = head->pid;
	task->thread.tid = head->tid;
	task->thread.schedule.state = timeline->has_scheduling ? first_state(head) : RUN_UNKNOWN;
	task->thread.schedule.is_guessed = event.attach.cause == ATTACH_ASKED;
	task->thread.schedule.since = head->time;
	task->call.decoder = timeline->decoder;
	task->call.definitions = &timeline->definitions;
	memcpy(task->thread.comm, record->comm, COMM_SIZE);
	join_namespace(&timeline->namespaces, &task->thread, head, &timeline->definitions);
	join_process(timeline, task);
	hash_map_put(&timeline->tasks, task->thread.tid, task);
	emit(timeline, task, &event);
	return task;
}

void vanish(struct timeline *timeline, struct task *task)
{
	schedule_enter(&task->thread.schedule, RUN_ENDED, timeline->time);
	emit(timeline, task, &(struct event){ EVENT_VANISH });
	forget_task(timeline, task);
}

struct task *take_new_thread(struct timeline *timeline, const struct task_record *record)
{
	struct task *old = find_task(timeline, record->head.tid);

	if (old) {
		end_call(timeline, old, CALL_RESULT_LOST, NULL);
		vanish(timeline, old);
	}
	return add_task(timeline, record);
}
