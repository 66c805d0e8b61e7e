/*
 * The kernel reports some things at another moment than a ptrace tracer would see them, and people
 * read the ptrace order. So three kinds of record wait here:
 *  - an ignored or fatal signal, which is recorded as it is sent, waits a moment for the end of
 *    the call;
 *  - the result of a killed thread's call waits for its exit, as only then is it known whether the
 *    thread died of a signal that it would have received first;
 *  - a leader's exit waits for its last thread, which decides the status.
 */
#include <stdlib.h>

#include "abi/point.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "event/timeline_internal.h"

#define THREAD_LIMIT 500000
#define FREE_THREADS 500000
#define KEPT_SIZE_LIMIT (512U << 20)

/* The thread that submitted it may be gone. */
static void emit_operation(struct operations *operations, const struct call *call)
{
	struct timeline *timeline = container_of(operations, struct timeline, operations);
	struct task *task = hash_map_find(&timeline->tasks, call->entry->task.head.tid);
	struct event event = { EVENT_OPERATION, .record = &call->entry->task.head, .call = call };

	if (task)
		emit(timeline, task, &event);
	else
		emit_without_task(timeline, &call->entry->task, event);
}

struct timeline *timeline_new(const struct call_decoder *decoder, bool has_scheduling,
			      struct sink *sink)
{
	struct timeline *timeline = allocate(1, sizeof(*timeline));

	timeline->decoder = decoder;
	timeline->sink = sink;
	TAILQ_INIT(&timeline->holders);
	timeline->has_scheduling = has_scheduling;
	timeline->operations = (struct operations){ .decoder = decoder,
						    .definitions = &timeline->definitions,
						    .report = emit_operation };
	return timeline;
}

void timeline_limit_values(struct timeline *timeline, u32 limit)
{
	timeline->definitions.value_limit = limit + 1;
}

/* A thread that has ended may still be seen to leave its CPU. */
static void take_schedule(struct timeline *timeline, const struct task_record *record,
			  enum event_kind kind)
{
	struct task *task = task_of(timeline, record);

	if (task->exited)
		return;
	schedule_take(&task->thread.schedule, &record->head);
	emit(timeline, task, &(struct event){ kind, .record = &record->head });
}

static void take_plain(struct timeline *timeline, const struct task_record *record,
		       enum event_kind kind)
{
	emit(timeline, task_of(timeline, record), &(struct event){ kind, .record = &record->head });
}

/* A hit in a thread that has no other events, such as the idle task, does not introduce it. */
static void take_point(struct timeline *timeline, const struct task_record *record)
{
	u32 id = ((const struct point_record *)record)->point;
	struct event event = { EVENT_POINT, .record = &record->head,
			       .point = definitions_prepare_point(&timeline->definitions, id) };

	if (!(record->head.flags & POINT_UNTRACKED_TASK) || find_task(timeline, record->head.tid))
		emit(timeline, task_of(timeline, record), &event);
	else
		emit_without_task(timeline, record, event);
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
		take_new_thread(timeline, record);
		return;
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

/* As strace detaches. */
static int newest_first(const void *a, const void *b)
{
	return (int)((*(struct task *const *)b)->thread.serial -
		     (*(struct task *const *)a)->thread.serial);
}

void timeline_finish(struct timeline *timeline)
{
	size_t count = timeline->tasks.count, position = 0;
	SCOPED_MEMORY struct task **tasks = allocate(count, sizeof(struct task *));

	for (size_t i = 0; i < count; i++)
		tasks[i] = hash_map_next(&timeline->tasks, &position);
	operations_abandon(&timeline->operations, 0, CALL_DETACHED);
	qsort(tasks, count, sizeof(struct task *), newest_first);
	for (size_t i = 0; i < count; i++) {
		if (tasks[i]->dying_result.size)
			end_call_by_death(timeline, tasks[i]);
		end_call(timeline, tasks[i], CALL_DETACHED, NULL);
		if (tasks[i]->process_ended)
			emit(timeline, tasks[i],
			     &(struct event){ EVENT_EXIT, .exit_status = tasks[i]->exit_status });
		else
			emit(timeline, tasks[i], &(struct event){ EVENT_DETACH });
	}
	/* Not before, or the last thread's lines would lack its id. */
	for (size_t i = 0; i < count; i++)
		forget_task(timeline, tasks[i]);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	HASH_MAP_FOR_EACH (struct task, task, &timeline->tasks)
		free_task(timeline, task);
	hash_map_free(&timeline->tasks);
	hash_map_free(&timeline->processes);
	hash_map_free(&timeline->namespaces);
	warnings_free(&timeline->warnings);
	definitions_free(&timeline->definitions);
	free(timeline->free_indices);
	free(timeline);
}

struct loss_totals timeline_losses(const struct timeline *timeline)
{
	return timeline->losses;
}

const struct warnings *timeline_warnings(const struct timeline *timeline)
{
	return &timeline->warnings;
}

bool timeline_check_limits(const struct timeline *timeline, u64 bytes_read, struct error *error)
{
	u64 kept = operations_size(&timeline->operations);

	if (timeline->tasks.count > THREAD_LIMIT)
		return FAIL(error, "more than 500,000 threads live at once");
	/* Outputs keep something of every thread that has lived. A real one takes many bytes. */
	if (timeline->serials > FREE_THREADS + bytes_read)
		return FAIL(error, "it starts more threads than it has bytes");
	if (timeline->definitions.size > KEPT_SIZE_LIMIT)
		return FAIL(error, "its stacks, names and probes take more than 512 MB");
	HASH_MAP_FOR_EACH (const struct task, task, &timeline->tasks)
		kept += task->entry.size + task->dying_result.size + task->held_signals.size;
	return kept <= KEPT_SIZE_LIMIT ||
	       FAIL(error, "the calls that run at once take more than 512 MB");
}

u64 timeline_time(const struct timeline *timeline)
{
	return timeline->time;
}

void timeline_advance(struct timeline *timeline, u64 time)
{
	if (time > timeline->time)
		timeline->time = time;
}

const struct thread *timeline_thread(const struct timeline *timeline, u32 tid)
{
	const struct task *task = hash_map_find(&timeline->tasks, tid);

	return task ? &task->thread : NULL;
}

void timeline_begin_anew(struct timeline *timeline, u64 time, bool calls_too)
{
	timeline_advance(timeline, time);
	HASH_MAP_FOR_EACH (struct task, task, &timeline->tasks) {
		emit(timeline, task,
		     &(struct event){ EVENT_ATTACH,
				      .attach = { ATTACH_EARLIER, 0, task->thread.parent_pid } });
		if (!calls_too || !task->thread.call)
			continue;
		((struct record *)task->entry.bytes)->flags |= ENTRY_ATTACHED;
		task->call.start = timeline->time;
		task->call.times_at_entry = schedule_times(&task->thread.schedule, timeline->time);
		emit_call(timeline, task, EVENT_CALL_ENTRY);
	}
}
