/* Records that give a new timeline the state of this one. */
#include "event/timeline_internal.h"

static void add_warnings(const struct timeline *timeline, struct buffer *records)
{
	const char *warning;
	u32 topic;

	for (size_t at = 0; (warning = warnings_next(&timeline->warnings, &at, &topic));)
		add_warning_record(records, topic, warning, timeline->time);
}

static void add_thread(const struct task *task, u64 time, u8 flags, u32 thread_count,
		       struct buffer *records)
{
	static const u8 states[RUN_ENDED + 1] = {
		[RUN_RUNNING] = ATTACH_ON_CPU,
		[RUN_WAITING] = ATTACH_RUNNABLE,
		[RUN_BLOCKED] = ATTACH_ASLEEP,
	};
	const struct thread *thread = &task->thread;
	struct attach_record record = {
		.task.head = { sizeof(record), RECORD_ATTACH,
			       flags | states[thread->schedule.state], .time = time, thread->pid,
			       thread->tid },
		.thread_count = thread_count,
		.parent_pid = thread->parent_pid,
	};
	struct exit_record exit = {
		.task.head = { sizeof(exit), RECORD_EXIT, .time = time, thread->pid, thread->tid },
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
}

static struct record *add_entry(const struct call *call, struct buffer *records)
{
	const struct record *entry = &call->entry->task.head;

	buffer_add(records, entry, entry->size);
	return (struct record *)(records->bytes + records->size - entry->size);
}

void timeline_add_checkpoint(const struct timeline *timeline, struct buffer *records)
{
	add_warnings(timeline, records);
	HASH_MAP_FOR_EACH (const struct task, task, &timeline->tasks) {
		add_thread(task, timeline->time, ATTACH_RESUMED, 0, records);
		if (task->thread.call)
			add_entry(&task->call, records)->flags |= ENTRY_RESUMED;
	}
}

static void add_found_entry(const struct call *call, u64 time, struct buffer *records)
{
	struct record *entry = add_entry(call, records);

	entry->flags = (entry->flags & ~ENTRY_DELAYED) | ENTRY_ATTACHED;
	entry->time = time;
}

void timeline_add_attachment(const struct timeline *timeline, bool announces,
			     struct buffer *records)
{
	HASH_MAP_FOR_EACH (const struct task_list, threads, &timeline->processes) {
		const struct task *task;
		u32 count = 0;

		TAILQ_FOREACH(task, threads, in_process)
		count += announces;
		TAILQ_FOREACH(task, threads, in_process)
		add_thread(task, timeline->time, announces ? 0 : ATTACH_RESUMED,
			   task == TAILQ_FIRST(threads) ? count : 0, records);
	}
	add_warnings(timeline, records);
	/* They follow all threads, whose number decides how lines look. */
	HASH_MAP_FOR_EACH (const struct task, task, &timeline->tasks) {
		if (task->thread.call)
			add_found_entry(&task->call, timeline->time, records);
	}
	HASH_MAP_FOR_EACH (const struct call, operation, &timeline->operations.by_id)
		add_found_entry(operation, timeline->time, records);
}
