/* What the parts of the timeline share. */
#pragma once

#include <sys/queue.h>

#include "event/operations.h"
#include "event/pid_namespaces.h"
#include "event/timeline.h"

struct task {
	struct thread thread;
	struct call call;
	bool exited; /* a leader that waits for its threads */
	bool process_ended;
	u32 exit_status;
	u64 fatal_signals;
	struct buffer entry;
	struct buffer dying_result;
	struct buffer held_signals;
	char unknown_name[32];
	TAILQ_ENTRY(task) in_process;
	TAILQ_ENTRY(task) in_holders;
	bool is_holder;
};

TAILQ_HEAD(task_list, task);

struct timeline {
	const struct call_decoder *decoder;
	struct sink *sink;
	struct hash_map tasks;
	struct hash_map processes; /* the task_list of each */
	struct task_list holders;  /* of signals that may fall due, the earliest first */
	struct hash_map namespaces;
	struct task *latest;
	struct operations operations;
	struct definitions definitions;
	bool has_scheduling;
	struct loss_totals losses;
	struct warnings warnings;
	u64 signals_due; /* when held signals have waited long enough, or 0 */
	u64 time;
	u32 cpu;
	u32 serials;
	u32 indices;	   /* given out so far */
	u32 *free_indices; /* of threads that are gone */
	size_t free_index_count;
};

/* timeline_tasks.c */
struct task *add_task(struct timeline *timeline, const struct task_record *record);
void free_task(struct timeline *timeline, struct task *task);
void forget_task(struct timeline *timeline, struct task *task);
void emit_without_task(struct timeline *timeline, const struct task_record *record,
		       struct event event);

void leave_holders(struct timeline *timeline, struct task *task);
void release_signals(struct timeline *timeline, struct task *task);
void emit_signal(struct timeline *timeline, struct task *task, enum event_kind kind,
		 const struct signal_record *record);
void end_call(struct timeline *timeline, struct task *task, enum call_state state,
	      const struct return_record *exit);
void vanish(struct timeline *timeline, struct task *task);

/* Replaces an old one of the same id, whose exit was lost. */
struct task *take_new_thread(struct timeline *timeline, const struct task_record *record);

/* timeline_calls.c */
void end_call_by_death(struct timeline *timeline, struct task *task);
void take_entry(struct timeline *timeline, const struct entry_record *entry);
void take_return(struct timeline *timeline, const struct return_record *exit);
void take_signal(struct timeline *timeline, const struct signal_record *record);
void release_overdue_signals(struct timeline *timeline);

/* timeline_lives.c */
void take_exit(struct timeline *timeline, const struct exit_record *record);
void take_exec(struct timeline *timeline, const struct exec_record *record);
void take_loss(struct timeline *timeline, const struct loss_record *record);

static inline void emit(struct timeline *timeline, struct task *task, struct event *event)
{
	event->time = timeline->time;
	event->cpu = timeline->cpu;
	event->thread = &task->thread;
	event->thread_count = timeline->tasks.count;
	event->definitions = &timeline->definitions;
	timeline->sink->take(timeline->sink, event);
}

static inline struct task *find_task(struct timeline *timeline, u32 tid)
{
	if (!timeline->latest || timeline->latest->thread.tid != tid)
		timeline->latest = hash_map_find(&timeline->tasks, tid);
	return timeline->latest;
}

static inline void note_running(struct timeline *timeline, struct task *task,
				const struct record *record)
{
	if (timeline->has_scheduling && task->thread.schedule.state != RUN_RUNNING)
		schedule_note_running(&task->thread.schedule, record);
}

static inline void emit_call(struct timeline *timeline, struct task *task, enum event_kind kind)
{
	emit(timeline, task,
	     &(struct event){ kind, .record = &task->call.entry->task.head, .call = &task->call });
}

static inline int signal_number(const struct signal_record *record)
{
	int number;

	memcpy(&number, record->info, sizeof(number));
	return number;
}

static inline struct task *task_of(struct timeline *timeline, const struct task_record *record)
{
	struct task *task = find_task(timeline, record->head.tid);

	if (!task)
		return add_task(timeline, record);
	/* The id has passed to another process, and both the exit and the fork were lost. */
	if (task->thread.pid != record->head.pid &&
	    (record->head.kind == RECORD_CALL_ENTRY || record->head.kind == RECORD_EXIT))
		return take_new_thread(timeline, record);
	memcpy(task->thread.comm, record->comm, COMM_SIZE);
	return task;
}
