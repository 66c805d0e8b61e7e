/* How threads begin, change and end, also when records of that are lost. */
#include <sys/wait.h>

#include "event/timeline_internal.h"

static void emit_exit(struct timeline *timeline, struct task *task, u32 status)
{
	emit(timeline, task, &(struct event){ EVENT_EXIT, .exit_status = status });
	forget_task(timeline, task);
}

static bool has_other_threads(const struct timeline *timeline, const struct task *leader)
{
	const struct task_list *threads = hash_map_find(&timeline->processes, leader->thread.pid);

	return TAILQ_FIRST(threads) != leader || TAILQ_NEXT(leader, in_process);
}

/* The exit of a leader comes after all that its threads did. */
static void release_leader(struct timeline *timeline, struct task *leader)
{
	if (leader && leader->process_ended && !has_other_threads(timeline, leader))
		emit_exit(timeline, leader, leader->exit_status);
}

/* Only exit() and seccomp end a thread alone. */
static bool dies_with_others(const struct task *task, int status)
{
	if (WIFSIGNALED(status))
		return WTERMSIG(status) != SIGSYS;
	return task->thread.call && strcmp(task->call.name, "exit") != 0;
}

/* A tracer sees a killed leader leave its call before any thread's end. The kernel has no order. */
static void end_killed_call(struct timeline *timeline, struct task *leader)
{
	if (leader && leader->thread.call && !leader->fatal_signals &&
	    strncmp(leader->call.name, "execve", strlen("execve")) != 0)
		end_call_by_death(timeline, leader);
}

void take_exit(struct timeline *timeline, const struct exit_record *record)
{
	const struct record *head = &record->task.head;

	if (head->flags & EXIT_REAPED && !find_task(timeline, head->tid))
		return;

	struct task *task =
		head->flags & EXIT_REAPED ? timeline->latest : task_of(timeline, &record->task);
	bool leader_is_killed = dies_with_others(task, (int)record->status);

	note_running(timeline, task, head);
	schedule_enter(&task->thread.schedule, RUN_ENDED, head->time);
	end_call_by_death(timeline, task);
	if (leader_is_killed)
		end_killed_call(timeline, find_task(timeline, head->pid));
	if (head->flags & EXIT_LAST && timeline->operations.by_id.count)
		operations_abandon(&timeline->operations, head->pid, CALL_NEVER_RETURNED);
	if (head->tid == head->pid) {
		task->exited = true;
		task->exit_status = record->status;
	} else {
		emit_exit(timeline, task, record->status);
	}

	struct task *leader = find_task(timeline, head->pid);

	if (!leader || !leader->exited)
		return;
	if (head->flags & EXIT_LAST) {
		leader->exit_status = record->status;
		leader->process_ended = true;
	}
	release_leader(timeline, leader);
}

void take_exec(struct timeline *timeline, const struct exec_record *record)
{
	u32 tid = record->task.head.tid;
	struct task *caller = find_task(timeline, record->old_tid);

	if (caller && record->old_tid != tid) {
		struct task *leader = find_task(timeline, tid);

		if (leader)
			end_call_by_death(timeline, leader);
		hash_map_remove(&timeline->tasks, record->old_tid);
		if (leader) {
			emit(timeline, leader,
			     &(struct event){ EVENT_SUPERSEDED, .successor = &caller->thread });
			forget_task(timeline, leader);
		}
		caller->thread.tid = tid;
		caller->thread.inner_tid = caller->thread.inner_pid;
		hash_map_put(&timeline->tasks, tid, caller);
	}

	struct task *task = task_of(timeline, &record->task);

	emit(timeline, task, &(struct event){ EVENT_EXEC, .record = &record->task.head });
	if (!(record->task.head.flags & EXEC_DETACHES))
		return;
	end_call(timeline, task, CALL_DETACHED, NULL);
	emit(timeline, task, &(struct event){ EVENT_DETACH });
	forget_task(timeline, task);
}

/* After a loss whose threads are unknown. */
static void doubt_all(struct timeline *timeline, bool calls_too)
{
	HASH_MAP_FOR_EACH (struct task, task, &timeline->tasks) {
		struct schedule *schedule = &task->thread.schedule;

		if (schedule->state != RUN_ENDED)
			schedule->state = RUN_UNKNOWN;
		if (calls_too)
			end_call(timeline, task, CALL_RESULT_LOST, NULL);
	}
	if (calls_too)
		operations_abandon(&timeline->operations, 0, CALL_RESULT_LOST);
}

static void take_warning(struct timeline *timeline, const struct loss_record *record)
{
	struct pieces pieces = pieces_of(&record->task.head, sizeof(*record));
	const struct piece *piece = pieces_first_of_kind(&pieces, PIECE_WARNING);
	const char *message = piece ? warnings_take(&timeline->warnings, piece) : NULL;

	if (message)
		emit(timeline, &(struct task){ 0 },
		     &(struct event){ EVENT_WARNING, .warning = { piece->key, message } });
}

void take_loss(struct timeline *timeline, const struct loss_record *record)
{
	take_warning(timeline, record);

	struct task nobody = { 0 };
	struct task *task = record->task.head.tid ? task_of(timeline, &record->task) : &nobody;
	bool gone = record->task.head.flags & LOSS_THREAD_GONE;

	if (task == &nobody && !(record->task.head.flags & LOSS_ONLY_MARKS))
		doubt_all(timeline, record->task.head.kind == RECORD_GAP);
	timeline->losses.events += record->events;
	timeline->losses.results += record->results;
	if (record->results)
		end_call(timeline, task, CALL_RESULT_LOST, NULL);
	else if (gone)
		end_call_by_death(timeline, task);
	if (record->events)
		emit(timeline, task,
		     &(struct event){ EVENT_LOSS, .loss = { record->events, record->results } });
	if (gone && task != &nobody) {
		vanish(timeline, task);
		release_leader(timeline, find_task(timeline, record->task.head.pid));
	}
}
