/*
 * The kernel reports some things at another moment than a ptrace tracer would see them, and people
 * read the ptrace order. So three kinds of record wait here:
 *  - an ignored or fatal signal, which is recorded as it is sent, waits a moment for the end of
 *    the call;
 *  - the result of a killed thread's call waits for its exit, as only then is it known whether the
 *    thread died of a signal that it would have received first;
 *  - a leader's exit waits for its last thread, which decides the status.
 */
#include "event/timeline.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "abi/point.h"
#include "base/buffer.h"
#include "base/id_map.h"
#include "base/memory.h"
#include "event/names.h"
#include "event/operations.h"
#include "event/pieces.h"

/* Beyond this many, signals do not wait for the end of a call. */
#define HELD_SIGNAL_LIMIT 64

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
};

struct timeline {
	const struct call_decoder *decoder;
	struct sink *sink;
	struct id_map tasks;
	struct task *latest;
	struct operations operations;
	struct definitions definitions;
	bool has_scheduling;
	struct loss_totals losses;
	u64 signals_due; /* when held signals have waited long enough, or 0 */
	u64 time;
	u32 cpu;
	u32 serials;
};

static inline void emit(struct timeline *timeline, struct task *task, struct event event)
{
	event.time = timeline->time;
	event.cpu = timeline->cpu;
	event.thread = &task->thread;
	event.thread_count = timeline->tasks.count;
	event.definitions = &timeline->definitions;
	timeline->sink->take(timeline->sink, &event);
}

static void emit_for_stranger(struct timeline *timeline, const struct task_record *record, struct event event)
{
	struct task stranger = { { record->head.pid, record->head.tid } };

	memcpy(stranger.thread.comm, record->comm, COMM_SIZE);
	emit(timeline, &stranger, event);
}

/* The thread that submitted it may be gone. */
static void emit_operation(struct operations *operations, const struct call *call)
{
	struct timeline *timeline = container_of(operations, struct timeline, operations);
	struct task *task = id_map_find(&timeline->tasks, call->entry->task.head.tid);
	struct event event = { EVENT_OPERATION, .call = call };

	if (task)
		emit(timeline, task, event);
	else
		emit_for_stranger(timeline, &call->entry->task, event);
}

struct timeline *timeline_new(const struct call_decoder *decoder, bool has_scheduling,
			      struct sink *sink)
{
	struct timeline *timeline = allocate(1, sizeof(*timeline));

	timeline->decoder = decoder;
	timeline->sink = sink;
	timeline->has_scheduling = has_scheduling;
	timeline->operations = (struct operations){ .decoder = decoder,
						    .definitions = &timeline->definitions,
						    .report = emit_operation };
	return timeline;
}

static void free_task(struct task *task)
{
	buffer_free(&task->entry);
	buffer_free(&task->dying_result);
	buffer_free(&task->held_signals);
	free(task);
}

static void forget_task(struct timeline *timeline, struct task *task)
{
	id_map_remove(&timeline->tasks, task->thread.tid);
	timeline->latest = NULL;
	free_task(task);
}

static inline struct task *find_task(struct timeline *timeline, u32 tid)
{
	if (!timeline->latest || timeline->latest->thread.tid != tid)
		timeline->latest = id_map_find(&timeline->tasks, tid);
	return timeline->latest;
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

static struct task *add_task(struct timeline *timeline, const struct task_record *record)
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
	task->thread.schedule.since = head->time;
	task->call.decoder = timeline->decoder;
	task->call.definitions = &timeline->definitions;
	memcpy(task->thread.comm, record->comm, COMM_SIZE);
	id_map_put(&timeline->tasks, task->thread.tid, task);
	emit(timeline, task, event);
	return task;
}

/* For a record that only a running thread can make. */
static inline void note_running(struct timeline *timeline, struct task *task)
{
	struct schedule *schedule = &task->thread.schedule;

	if (!timeline->has_scheduling || schedule->state == RUN_RUNNING)
		return;
	if (schedule->state == RUN_WAITING)
		schedule->state = RUN_RUNNING;
	schedule_enter(schedule, RUN_RUNNING, timeline->time);
}

static inline struct task *task_of(struct timeline *timeline, const struct task_record *record)
{
	struct task *task = find_task(timeline, record->head.tid);

	if (!task)
		return add_task(timeline, record);
	memcpy(task->thread.comm, record->comm, COMM_SIZE);
	return task;
}

static int signal_number(const struct signal_record *record)
{
	int number;

	memcpy(&number, record->info, sizeof(number));
	return number;
}

static void emit_signal(struct timeline *timeline, struct task *task, enum event_kind kind,
			const struct signal_record *record)
{
	emit(timeline, task,
	     (struct event){ kind,
			     .signal = { record, timeline->decoder, signal_number(record) } });
}

static void release_signals(struct timeline *timeline, struct task *task)
{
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

static void end_call(struct timeline *timeline, struct task *task, enum call_state state,
		     const struct return_record *exit)
{
	if (!task->thread.call)
		return;
	task->thread.call = NULL;
	task->dying_result.size = 0;
	task->call.state = state;
	task->call.exit = exit;
	emit(timeline, task, (struct event){ EVENT_CALL_END, .call = &task->call });
	if (!is_restart(&task->call)) {
		bool is_last = (exit && exit->result == -ERROR_RESTART_BLOCK) ||
			       timeline->decoder->sees_all_calls;

		task->call.interrupted =
			is_last && task->call.name != task->unknown_name ? task->call.name : NULL;
	}
	if (task->held_signals.size)
		release_signals(timeline, task);
}

static void end_call_by_death(struct timeline *timeline, struct task *task)
{
	if (task->fatal_signals && task->dying_result.size)
		end_call(timeline, task, CALL_RETURNED, (const void *)task->dying_result.bytes);
	else
		end_call(timeline, task, CALL_NEVER_RETURNED, NULL);
}

static void take_entry(struct timeline *timeline, const struct entry_record *entry)
{
	const struct record *head = &entry->task.head;
	struct task *task = task_of(timeline, &entry->task);

	if (head->flags & ENTRY_REREAD)
		return;
	if (task->thread.call) {
		const struct entry_record *running = task->call.entry;

		if (head->flags & ENTRY_LATE && running->task.head.flags & ENTRY_ATTACHED &&
		    running->number == entry->number)
			return;
		end_call(timeline, task, CALL_RESULT_LOST, NULL);
	}
	task->entry.size = 0;
	buffer_add(&task->entry, entry, head->size);
	task->thread.call = &task->call;
	if (timeline->has_scheduling) {
		if (!(head->flags & (ENTRY_ATTACHED | ENTRY_RESUMED)))
			note_running(timeline, task);
		task->call.times_at_entry = schedule_times(&task->thread.schedule, head->time);
	}
	task->thread.last_call = entry->number;
	task->thread.foreign_pids = head->flags & ENTRY_FOREIGN_PIDS;
	task->call.entry = (const void *)task->entry.bytes;
	task->call.exit = NULL;
	task->call.state = CALL_RUNNING;
	task->call.start = head->time;
	task->call.name = timeline->decoder->name(timeline->decoder, entry);
	if (!task->call.name) {
		snprintf(task->unknown_name, sizeof(task->unknown_name), "syscall_%#llx",
			 entry->abi == ABI_I386 ? entry->number : (u64)(s32)entry->number);
		task->call.name = task->unknown_name;
	}
	if (head->flags & ENTRY_DELAYED) {
		struct pieces pieces = pieces_of(head, sizeof(*entry));
		const struct piece *start = pieces_first_of_kind(&pieces, PIECE_START_TIME);

		if (start) {
			task->call.start = start->key;
			task->call.times_at_entry = schedule_times_earlier(&task->thread.schedule,
									   start->key, head->time);
		}
	}
	emit(timeline, task, (struct event){ EVENT_CALL_ENTRY, .call = &task->call });
}

static void take_return(struct timeline *timeline, const struct return_record *exit)
{
	struct task *task = find_task(timeline, exit->head.tid);

	if (!task || !task->thread.call)
		return;
	note_running(timeline, task);
	if (exit->head.flags & RETURN_DYING)
		buffer_add(&task->dying_result, exit, exit->head.size);
	else
		end_call(timeline, task, CALL_RETURNED, exit);
}

static void stop_process(struct timeline *timeline, const struct signal_record *record)
{
	size_t position = 0;

	for (struct task *task; (task = id_map_next(&timeline->tasks, &position));) {
		if (task->thread.pid == record->task.head.pid && !task->exited)
			emit_signal(timeline, task, EVENT_STOP, record);
	}
}

static void take_signal(struct timeline *timeline, const struct signal_record *record)
{
	struct task *task = task_of(timeline, &record->task);
	unsigned int flags = record->task.head.flags;

	if (flags & SIGNAL_FATAL && task->fatal_signals++)
		return;
	if (task->thread.call && flags & (SIGNAL_IGNORED | SIGNAL_FATAL)) {
		if (task->held_signals.size >= HELD_SIGNAL_LIMIT * sizeof(*record))
			release_signals(timeline, task);
		buffer_add(&task->held_signals, record, record->task.head.size);
		timeline->signals_due = timeline->signals_due ?: timeline->time + TICK_DELAY;
		return;
	}
	emit_signal(timeline, task, EVENT_SIGNAL, record);
	if (flags & SIGNAL_STOPS)
		stop_process(timeline, record);
}

/* A thread that dies, or that waits for a child, is about to end its call however slow it is. */
static void release_overdue_signals(struct timeline *timeline)
{
	size_t position = 0;

	timeline->signals_due = 0;
	for (struct task *task; (task = id_map_next(&timeline->tasks, &position));) {
		const struct record *first = (const struct record *)task->held_signals.bytes;

		if (!task->held_signals.size || task->fatal_signals ||
		    (!strncmp(task->call.name, "wait", strlen("wait")) &&
		     signal_number((const void *)first) == SIGCHLD))
			continue;

		u64 due = first->time + TICK_DELAY;

		if (due <= timeline->time)
			release_signals(timeline, task);
		else if (!timeline->signals_due || due < timeline->signals_due)
			timeline->signals_due = due;
	}
}

static void emit_exit(struct timeline *timeline, struct task *task, u32 status)
{
	emit(timeline, task, (struct event){ EVENT_EXIT, .exit_status = status });
	forget_task(timeline, task);
}

static bool has_other_threads(const struct timeline *timeline, const struct task *leader)
{
	size_t position = 0;

	for (const struct task *task; (task = id_map_next(&timeline->tasks, &position));) {
		if (task != leader && task->thread.pid == leader->thread.pid)
			return true;
	}
	return false;
}

static void take_exit(struct timeline *timeline, const struct exit_record *record)
{
	const struct record *head = &record->task.head;

	if (head->flags & EXIT_REAPED && !find_task(timeline, head->tid))
		return;

	struct task *task =
		head->flags & EXIT_REAPED ? timeline->latest : task_of(timeline, &record->task);

	schedule_enter(&task->thread.schedule, RUN_ENDED, head->time);
	end_call_by_death(timeline, task);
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
	if (leader->process_ended && !has_other_threads(timeline, leader))
		emit_exit(timeline, leader, leader->exit_status);
}

static void take_exec(struct timeline *timeline, const struct exec_record *record)
{
	u32 tid = record->task.head.tid;
	struct task *caller = find_task(timeline, record->old_tid);

	if (caller && record->old_tid != tid) {
		struct task *leader = find_task(timeline, tid);

		if (leader)
			end_call_by_death(timeline, leader);
		id_map_remove(&timeline->tasks, record->old_tid);
		if (leader) {
			emit(timeline, leader,
			     (struct event){ EVENT_SUPERSEDED, .successor = &caller->thread });
			forget_task(timeline, leader);
		}
		caller->thread.tid = tid;
		id_map_put(&timeline->tasks, tid, caller);
	}
	emit(timeline, task_of(timeline, &record->task),
	     (struct event){ EVENT_EXEC, .record = &record->task.head });
}

/* A thread that has ended may still be seen to leave its CPU. */
static void take_schedule(struct timeline *timeline, const struct task_record *record,
			  enum event_kind kind)
{
	struct task *task = task_of(timeline, record);

	if (task->exited)
		return;
	schedule_take(&task->thread.schedule, &record->head);
	emit(timeline, task, (struct event){ kind, .record = &record->head });
}

static void take_plain(struct timeline *timeline, const struct task_record *record,
		       enum event_kind kind)
{
	emit(timeline, task_of(timeline, record), (struct event){ kind, .record = &record->head });
}

/* A hit in a thread that has no other events, such as the idle task, does not introduce it. */
static void take_point(struct timeline *timeline, const struct task_record *record)
{
	if (!record->head.flags || find_task(timeline, record->head.tid))
		return take_plain(timeline, record, EVENT_POINT);
	emit_for_stranger(timeline, record, (struct event){ EVENT_POINT, .record = &record->head });
}

/* After a loss whose threads are unknown. */
static void doubt_all(struct timeline *timeline, bool calls_too)
{
	size_t position = 0;

	for (struct task *task; (task = id_map_next(&timeline->tasks, &position));) {
		struct schedule *schedule = &task->thread.schedule;

		if (schedule->state != RUN_ENDED)
			schedule->state = RUN_UNKNOWN;
		if (calls_too)
			end_call(timeline, task, CALL_RESULT_LOST, NULL);
	}
	if (calls_too)
		operations_abandon(&timeline->operations, 0, CALL_RESULT_LOST);
}

static void vanish(struct timeline *timeline, struct task *task)
{
	schedule_enter(&task->thread.schedule, RUN_ENDED, timeline->time);
	emit(timeline, task, (struct event){ EVENT_VANISH });
	forget_task(timeline, task);
}

static void take_loss(struct timeline *timeline, const struct loss_record *record)
{
	struct task nobody = { 0 };
	struct task *task = record->task.head.tid ? task_of(timeline, &record->task) : &nobody;
	bool gone = record->task.head.flags & LOSS_THREAD_GONE;

	if (task == &nobody)
		doubt_all(timeline, record->task.head.kind == RECORD_GAP);
	timeline->losses.events += record->events;
	timeline->losses.results += record->results;
	if (record->results)
		end_call(timeline, task, CALL_RESULT_LOST, NULL);
	else if (gone)
		end_call_by_death(timeline, task);
	if (record->events)
		emit(timeline, task,
		     (struct event){ EVENT_LOSS, .loss = { record->events, record->results } });
	if (gone && task != &nobody)
		vanish(timeline, task);
}

/* A new thread replaces an old one of the same id whose exit was lost. */
static void take_new_thread(struct timeline *timeline, const struct task_record *record)
{
	struct task *old = find_task(timeline, record->head.tid);

	if (old) {
		end_call(timeline, old, CALL_RESULT_LOST, NULL);
		vanish(timeline, old);
	}
	add_task(timeline, record);
}

static inline void take_record(struct timeline *timeline, const void *record)
{
	const struct record *head = record;

	if (head->kind == RECORD_DEFINITION)
		return definitions_take(&timeline->definitions, record);
	timeline->time = head->time;
	timeline->cpu = head->cpu;
	if (timeline->signals_due && head->time >= timeline->signals_due)
		release_overdue_signals(timeline);
	switch (head->kind) {
	case RECORD_CALL_ENTRY:
		return take_entry(timeline, record);
	case RECORD_CALL_EXIT:
		return take_return(timeline, record);
	case RECORD_URING_SUBMIT:
		return operations_submit(&timeline->operations, record);
	case RECORD_URING_COMPLETE:
		return operations_complete(&timeline->operations, record);
	case RECORD_FORK:
	case RECORD_ATTACH:
		return take_new_thread(timeline, record);
	case RECORD_SWITCH_OUT:
		return take_schedule(timeline, record, EVENT_SWITCH_OUT);
	case RECORD_SWITCH_IN:
		return take_schedule(timeline, record, EVENT_SWITCH_IN);
	case RECORD_WAKEUP:
		return take_schedule(timeline, record, EVENT_WAKEUP);
	case RECORD_FAULT:
		return take_plain(timeline, record, EVENT_FAULT);
	case RECORD_POINT:
		return take_point(timeline, record);
	case RECORD_MARK:
		return take_plain(timeline, record, EVENT_MARK);
	case RECORD_EXEC:
		return take_exec(timeline, record);
	case RECORD_EXIT:
		return take_exit(timeline, record);
	case RECORD_SIGNAL:
		return take_signal(timeline, record);
	case RECORD_LOSS:
	case RECORD_GAP:
		return take_loss(timeline, record);
	}
}

void timeline_add(struct timeline *timeline, const void *records, size_t size)
{
	const u8 *end = (const u8 *)records + size;

	for (const u8 *next = records; next < end; next += ((const struct record *)next)->size)
		take_record(timeline, next);
}

static int by_tid(const void *a, const void *b)
{
	return (int)((*(struct task *const *)a)->thread.tid -
		     (*(struct task *const *)b)->thread.tid);
}

void timeline_finish(struct timeline *timeline)
{
	size_t count = timeline->tasks.count, position = 0;
	struct task **tasks = allocate(count, sizeof(struct task *));

	for (size_t i = 0; i < count; i++)
		tasks[i] = id_map_next(&timeline->tasks, &position);
	operations_abandon(&timeline->operations, 0, CALL_DETACHED);
	qsort(tasks, count, sizeof(struct task *), by_tid);
	for (size_t i = 0; i < count; i++) {
		if (tasks[i]->dying_result.size)
			end_call_by_death(timeline, tasks[i]);
		end_call(timeline, tasks[i], CALL_DETACHED, NULL);
		emit(timeline, tasks[i], (struct event){ EVENT_DETACH });
		forget_task(timeline, tasks[i]);
	}
	free(tasks);
}

void timeline_free(struct timeline *timeline)
{
	size_t position = 0;

	if (!timeline)
		return;
	for (struct task *task; (task = id_map_next(&timeline->tasks, &position));)
		free_task(task);
	id_map_free(&timeline->tasks);
	definitions_free(&timeline->definitions);
	free(timeline);
}

struct loss_totals timeline_losses(const struct timeline *timeline)
{
	return timeline->losses;
}

const struct thread *timeline_thread(const struct timeline *timeline, u32 tid)
{
	const struct task *task = id_map_find(&timeline->tasks, tid);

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

	for (const struct task *task; (task = id_map_next(&timeline->tasks, &position));) {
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
		if (task->exited)
			buffer_add(records, &exit, sizeof(exit));
		if (!thread->call)
			continue;
		buffer_add(records, task->entry.bytes, task->entry.size);
		((struct record *)(records->bytes + records->size - task->entry.size))->flags |=
			ENTRY_RESUMED;
	}
}

void timeline_advance(struct timeline *timeline, u64 time)
{
	if (time > timeline->time)
		timeline->time = time;
}

void timeline_begin_anew(struct timeline *timeline, u64 time, bool calls_too)
{
	size_t position = 0;

	timeline_advance(timeline, time);
	for (struct task *task; (task = id_map_next(&timeline->tasks, &position));) {
		emit(timeline, task,
		     (struct event){ EVENT_ATTACH,
				     .attach = { ATTACH_EARLIER, 0, task->thread.parent_pid } });
		if (!calls_too || !task->thread.call)
			continue;
		((struct record *)task->entry.bytes)->flags |= ENTRY_ATTACHED;
		task->call.start = timeline->time;
		task->call.times_at_entry = schedule_times(&task->thread.schedule, timeline->time);
		emit(timeline, task, (struct event){ EVENT_CALL_ENTRY, .call = &task->call });
	}
}
