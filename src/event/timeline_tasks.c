/* The threads that a timeline knows. */
#include <stdlib.h>

#include "base/memory.h"
#include "event/timeline_internal.h"

void emit_for_stranger(struct timeline *timeline, const struct task_record *record,
		       struct event event)
{
	struct task stranger = { { record->head.pid, record->head.tid } };

	memcpy(stranger.thread.comm, record->comm, COMM_SIZE);
	emit(timeline, &stranger, &event);
}

static void join_process(struct timeline *timeline, struct task *task)
{
	struct task_list *threads = hash_map_find(&timeline->processes, task->thread.pid);

	if (!threads) {
		threads = allocate(1, sizeof(*threads));
		TAILQ_INIT(threads);
		hash_map_put(&timeline->processes, task->thread.pid, threads);
	}
	TAILQ_INSERT_TAIL(threads, task, in_process);
}

static void leave_process(struct timeline *timeline, struct task *task)
{
	struct task_list *threads = hash_map_find(&timeline->processes, task->thread.pid);

	TAILQ_REMOVE(threads, task, in_process);
	if (TAILQ_EMPTY(threads)) {
		hash_map_remove(&timeline->processes, task->thread.pid);
		free(threads);
	}
}

void free_task(struct timeline *timeline, struct task *task)
{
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
		event.attach.thread_count = ((const struct attach_record *)record)->thread_count;
		task->thread.parent_pid = ((const struct attach_record *)record)->parent_pid;
	}
	event.attach.parent_pid = task->thread.parent_pid;
	task->thread.serial = ++timeline->serials;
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

const struct thread *timeline_thread(const struct timeline *timeline, u32 tid)
{
	const struct task *task = hash_map_find(&timeline->tasks, tid);

	return task ? &task->thread : NULL;
}

void timeline_add_checkpoint(const struct timeline *timeline, struct buffer *records)
{
	static const u8 flags[RUN_ENDED + 1] = {
		[RUN_RUNNING] = ATTACH_ON_CPU,
		[RUN_WAITING] = ATTACH_RUNNABLE,
		[RUN_BLOCKED] = ATTACH_ASLEEP,
	};
	size_t position = 0;

	for (u32 topic = 0; topic < WARNING_TOPIC_COUNT; topic++) {
		if (timeline->warnings.by_topic[topic])
			add_warning_record(records, topic, timeline->warnings.by_topic[topic],
					   timeline->time);
	}
	for (const struct task *task; (task = hash_map_next(&timeline->tasks, &position));) {
		const struct thread *thread = &task->thread;
		struct attach_record record = {
			.task.head = { sizeof(record), RECORD_ATTACH,
				       ATTACH_RESUMED | flags[thread->schedule.state],
				       .time = timeline->time, thread->pid, thread->tid },
			.parent_pid = task->thread.parent_pid,
		};
		struct exit_record exit = {
			.task.head = { sizeof(exit), RECORD_EXIT, .time = timeline->time,
				       thread->pid, thread->tid },
			.status = task->exit_status,
		};

		memcpy(record.task.comm, thread->comm, COMM_SIZE);
		memcpy(exit.task.comm, thread->comm, COMM_SIZE);
		buffer_add(records, &record, sizeof(record));
		if (thread->namespace)
			add_inner_ids(records, records->size - sizeof(record),
				      (struct inner_ids){ thread->inner_pid, thread->inner_tid,
							  thread->namespace->inode });
		if (task->exited)
			buffer_add(records, &exit, sizeof(exit));
		if (!thread->call)
			continue;
		buffer_add(records, task->entry.bytes, task->entry.size);
		((struct record *)(records->bytes + records->size - task->entry.size))->flags |=
			ENTRY_RESUMED;
	}
}

void timeline_begin_anew(struct timeline *timeline, u64 time, bool calls_too)
{
	size_t position = 0;

	timeline_advance(timeline, time);
	for (struct task *task; (task = hash_map_next(&timeline->tasks, &position));) {
		emit(timeline, task,
		     &(struct event){ EVENT_ATTACH,
				      .attach = { ATTACH_EARLIER, 0, task->thread.parent_pid } });
		if (!calls_too || !task->thread.call)
			continue;
		((struct record *)task->entry.bytes)->flags |= ENTRY_ATTACHED;
		task->call.start = timeline->time;
		task->call.times_at_entry = schedule_times(&task->thread.schedule, timeline->time);
		emit(timeline, task, &(struct event){ EVENT_CALL_ENTRY, .call = &task->call });
	}
}
