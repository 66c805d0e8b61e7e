/* Calls, and the signals that wait for their ends. */
#include <signal.h>
#include <stdio.h>

#include "event/names.h"
#include "event/timeline_internal.h"

/* Beyond this many, signals do not wait for the end of a call. */
#define HELD_SIGNAL_LIMIT 64

void end_call_by_death(struct timeline *timeline, struct task *task)
{
	if (task->fatal_signals && task->dying_result.size)
		end_call(timeline, task, CALL_RETURNED, (const void *)task->dying_result.bytes);
	else
		end_call(timeline, task, CALL_NEVER_RETURNED, NULL);
}

/* The call that a thread was found in gets the backtrace of its second sighting. */
static void adopt_stack(struct task *task, const struct entry_record *late)
{
	struct pieces pieces = pieces_of(&late->task.head, sizeof(*late));
	const struct piece *stack = pieces_first_of_kind(&pieces, PIECE_STACK);

	if (!stack)
		return;
	buffer_add(&task->entry, &(struct piece){ stack->key, .kind = PIECE_STACK },
		   sizeof(*stack));
	((struct record *)task->entry.bytes)->size = task->entry.size;
	task->call.entry = (const void *)task->entry.bytes;
}

static u64 start_of(const struct entry_record *entry)
{
	const struct record *head = &entry->task.head;

	if (!(head->flags & ENTRY_DELAYED))
		return head->time;

	struct pieces pieces = pieces_of(head, sizeof(*entry));
	const struct piece *start = pieces_first_of_kind(&pieces, PIECE_START_TIME);

	return start && start->key < head->time ? start->key : head->time;
}

/* spoor has found the thread in a call, of which the thread now tells itself; or the reverse. */
static bool is_second_sighting(const struct call *running, const struct entry_record *entry)
{
	u8 flags = entry->task.head.flags;

	if (running->entry->task.head.flags & ENTRY_ATTACHED &&
	    running->entry->number == entry->number && flags & (ENTRY_LATE | ENTRY_ATTACHED))
		return true;
	return flags & ENTRY_DELAYED && running->entry->task.head.flags & ENTRY_DELAYED &&
	       start_of(running->entry) == start_of(entry);
}

static void note_hidden_call(struct timeline *timeline, struct task *task,
			     const struct entry_record *entry)
{
	const char *name = timeline->decoder->name(timeline->decoder, entry);

	if (!name || strcmp(name, "restart_syscall") != 0)
		task->call.interrupted = name;
}

/* Attaching with ptrace interrupts a call, which restart_syscall may then resume. */
static void note_earlier_call(struct timeline *timeline, struct task *task,
			      const struct entry_record *entry)
{
	struct pieces pieces = pieces_of(&entry->task.head, sizeof(*entry));
	const struct piece *slot = pieces_first_of_kind(&pieces, PIECE_EARLIER_CALL);

	if (!slot || slot->key >= CALL_SLOTS)
		return;

	struct entry_record earlier = *entry;

	earlier.slot = slot->key;
	note_hidden_call(timeline, task, &earlier);
}

void take_entry(struct timeline *timeline, const struct entry_record *entry)
{
	const struct record *head = &entry->task.head;
	struct task *task = task_of(timeline, &entry->task);

	if (head->flags & ENTRY_REREAD)
		return;
	if (task->thread.call) {
		if (is_second_sighting(&task->call, entry))
			return adopt_stack(task, entry);
		end_call(timeline, task, CALL_RESULT_LOST, NULL);
	}
	if (!task->entry.size)
		note_earlier_call(timeline, task, entry);
	task->thread.last_call = entry->number;
	if (timeline->decoder->hides(timeline->decoder, entry))
		return note_hidden_call(timeline, task, entry);
	task->entry.size = 0;
	buffer_add(&task->entry, entry, head->size);
	task->thread.call = &task->call;
	if (timeline->has_scheduling) {
		if (!(head->flags & (ENTRY_ATTACHED | ENTRY_RESUMED)))
			note_running(timeline, task, head);
		task->call.times_at_entry = schedule_times(&task->thread.schedule, head->time);
	}
	task->thread.foreign_pids = head->flags & ENTRY_FOREIGN_PIDS;
	task->call.entry = (const void *)task->entry.bytes;
	task->call.exit = NULL;
	task->call.state = CALL_RUNNING;
	task->call.start = head->time;
	task->call.name = timeline->decoder->name(timeline->decoder, entry);
	if (!task->call.name) {
		snprintf(task->unknown_name, sizeof(task->unknown_name), "syscall_%#llx",
			 abi_is_32_bit(entry->abi) ? entry->number : (u64)(s32)entry->number);
		task->call.name = task->unknown_name;
	}
	if (head->flags & ENTRY_DELAYED) {
		task->call.start = start_of(entry);
		task->call.times_at_entry = schedule_times_earlier(&task->thread.schedule,
								   task->call.start, head->time);
	}
	emit_call(timeline, task, EVENT_CALL_ENTRY);
}

void take_return(struct timeline *timeline, const struct return_record *exit)
{
	struct task *task = find_task(timeline, exit->head.tid);

	if (!task || !task->thread.call)
		return;
	note_running(timeline, task, &exit->head);
	if (exit->head.flags & RETURN_DYING)
		buffer_add(&task->dying_result, exit, exit->head.size);
	else
		end_call(timeline, task, CALL_RETURNED, exit);
}

static void stop_process(struct timeline *timeline, const struct signal_record *record)
{
	const struct task_list *threads =
		hash_map_find(&timeline->processes, record->task.head.pid);

	for (struct task *task = threads ? TAILQ_FIRST(threads) : NULL; task;
	     task = TAILQ_NEXT(task, in_process)) {
		if (!task->exited)
			emit_signal(timeline, task, EVENT_STOP, record);
	}
}

static void hold_signal(struct timeline *timeline, struct task *task,
			const struct signal_record *record)
{
	if (task->held_signals.size >= HELD_SIGNAL_LIMIT * sizeof(*record))
		release_signals(timeline, task);
	if (!task->held_signals.size) {
		TAILQ_INSERT_TAIL(&timeline->holders, task, in_holders);
		task->is_holder = true;
	}
	buffer_add(&task->held_signals, record, record->task.head.size);
	timeline->signals_due = timeline->signals_due ?: timeline->time + TICK_DELAY;
}

void take_signal(struct timeline *timeline, const struct signal_record *record)
{
	struct task *task = task_of(timeline, &record->task);
	unsigned int flags = record->task.head.flags;

	if (flags & SIGNAL_FATAL && task->fatal_signals++)
		return;
	if (task->thread.call && flags & (SIGNAL_IGNORED | SIGNAL_FATAL))
		return hold_signal(timeline, task, record);
	if (!(flags & SIGNAL_EARLIER))
		emit_signal(timeline, task, EVENT_SIGNAL, record);
	if (flags & SIGNAL_STOPS)
		stop_process(timeline, record);
}

/* A thread that dies, or that waits for a child, is about to end its call however slow it is. */
static bool will_return_soon(const struct task *task, const struct signal_record *signal)
{
	return task->fatal_signals || (!strncmp(task->call.name, "wait", strlen("wait")) &&
				       signal_number(signal) == SIGCHLD);
}

void release_overdue_signals(struct timeline *timeline)
{
	for (struct task *task; (task = TAILQ_FIRST(&timeline->holders));) {
		const struct signal_record *first = (const void *)task->held_signals.bytes;

		timeline->signals_due = first->task.head.time + TICK_DELAY;
		if (timeline->signals_due > timeline->time)
			return;
		if (will_return_soon(task, first))
			leave_holders(timeline, task);
		else
			release_signals(timeline, task);
	}
	timeline->signals_due = 0;
}
