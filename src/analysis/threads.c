#include "analysis/threads.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/fields.h"
#include "event/span.h"

#define COMMAND_LIMIT 200
#define OPEN_SPAN_LIMIT 1024

static struct run_times times_now(const struct event *event)
{
	return schedule_times(&event->thread->schedule, event->time);
}

static void transfer_process(struct threads *threads, struct thread_row *old,
			     struct thread_row *new)
{
	new->is_process = true;
	new->parent = old->parent;
	new->parent_pid = old->parent_pid;
	new->replaced_by = NULL;
	old->is_process = false;
	old->parent = old->replaced_by = new;
	hash_map_put(&threads->processes, new->pid, new);
}

static void place_row(struct threads *threads, struct thread_row *row, u32 parent_pid)
{
	struct thread_row *process = hash_map_find(&threads->processes, row->pid);
	bool leads = row->tid == row->pid;

	if (process && !leads) {
		row->parent = process;
		return;
	}
	if (process && process->tid != process->pid) {
		transfer_process(threads, process, row);
	} else {
		threads->process_count++;
		row->is_process = true;
		hash_map_put(&threads->processes, row->pid, row);
	}
	if (parent_pid != row->pid) {
		row->parent_pid = parent_pid;
		row->parent = hash_map_find(&threads->processes, parent_pid);
	}
}

void threads_begin(struct threads *threads, const struct event *event)
{
	struct thread_row *row = allocate(1, sizeof(*row));

	*row = (struct thread_row){ event->thread->pid,
				    event->thread->tid,
				    .index = threads->count,
				    .start = event->time,
				    .times_at_start = times_now(event),
				    .settled_at = event->time };
	row->settled_blocked = row->blocked_before_fault = row->times_at_start.in[RUN_BLOCKED];
	hash_map_put(&threads->live, event->thread->serial, row);
	if (threads->count == LISTED_THREAD_LIMIT) {
		threads->process_count += row->pid == row->tid;
		return;
	}
	APPEND(threads->rows, threads->count, row);
	place_row(threads, row, event->attach.parent_pid);
}

static void free_row(struct thread_row *row)
{
	time_use_free(&row->use);
	free(row->command);
	free(row);
}

/* Frees what only a live thread needs. */
static void release(void *value)
{
	struct thread_row *row = value;

	for (size_t i = 0; i < row->span_count; i++)
		time_use_free(&row->spans[i].before);
	free(row->spans);
	if (row->index == LISTED_THREAD_LIMIT)
		free_row(row);
}

void threads_end(struct threads *threads, const struct event *event)
{
	struct thread_row *row = hash_map_remove(&threads->live, event->thread->serial);
	struct thread_row *successor = NULL;

	if (!row)
		return;
	row->tid = event->thread->tid;
	memcpy(row->comm, event->thread->comm, COMM_SIZE);
	row->use.times = run_times_between(row->times_at_start, times_now(event));
	row->has_status = event->kind == EVENT_EXIT;
	row->status = row->has_status ? event->exit_status : 0;
	if (event->kind == EVENT_SUPERSEDED)
		successor = hash_map_find(&threads->live, event->successor->serial);
	if (successor && row->is_process && successor->index != LISTED_THREAD_LIMIT)
		transfer_process(threads, row, successor);
	else if (row->tid == row->pid && hash_map_find(&threads->processes, row->pid) == row)
		hash_map_remove(&threads->processes, row->pid);
	if (row->index == LISTED_THREAD_LIMIT) {
		threads->unlisted_count++;
		time_use_add(&threads->unlisted, &row->use);
	}
	release(row);
}

/* Processes that were there before the trace began turn up in any order. */
void threads_complete(struct threads *threads)
{
	struct hash_map first = { 0 };

	for (size_t i = threads->count; i--;) {
		if (threads->rows[i]->is_process)
			hash_map_put(&first, threads->rows[i]->pid, threads->rows[i]);
	}
	for (size_t i = 0; i < threads->count; i++) {
		struct thread_row *row = threads->rows[i];

		if (!row->parent && row->parent_pid)
			row->parent = hash_map_find(&first, row->parent_pid);
		while (row->parent && row->parent->replaced_by)
			row->parent = row->parent->replaced_by;
	}
	hash_map_free(&first);
}

void threads_free(struct threads *threads)
{
	hash_map_free_with(&threads->live, release);
	for (size_t i = 0; i < threads->count; i++)
		free_row(threads->rows[i]);
	free(threads->rows);
	time_use_free(&threads->unlisted);
	hash_map_free(&threads->processes);
}

void thread_settle_call(struct thread_row *thread, const struct event *event,
			const struct call *call, const char *name)
{
	struct call_share *share = time_use_share(&thread->use, name);
	u64 blocked = times_now(event).in[RUN_BLOCKED];
	u64 until = event->kind == EVENT_CALL_END ? event_times(event).end : event->time;
	u64 from = MAX(call->start, thread->settled_at);
	u64 blocked_from = MAX(call->times_at_entry.in[RUN_BLOCKED], thread->settled_blocked);

	/* When a call whose result was lost has ended is not known. */
	if (call->state != CALL_RESULT_LOST) {
		share->time += until - MIN(from, until);
		share->blocked += blocked - MIN(blocked_from, blocked);
	}
	thread->settled_at = event->time;
	thread->settled_blocked = thread->blocked_before_fault = blocked;
}

struct command_writer {
	struct writer writer;
	struct buffer text;
	bool in_argv;
};

static void note_field(struct writer *out, const char *name, enum field_style style)
{
	container_of(out, struct command_writer, writer)->in_argv = !strcmp(name, "argv");
}

static void add_word(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct command_writer *command = container_of(out, struct command_writer, writer);
	struct buffer *text = &command->text;

	if (!command->in_argv)
		return;
	if (text->size)
		buffer_add_char(text, ' ');
	buffer_add(text, bytes, MIN(size, COMMAND_LIMIT));
	if (text->size >= COMMAND_LIMIT) {
		text->size = COMMAND_LIMIT;
		command->in_argv = false;
	}
	if (flags & STRING_CUT || !command->in_argv)
		buffer_add_text(text, "...");
}

static void add_more(struct writer *out, u64 address, enum absence absence)
{
	add_word(out, "", 0, STRING_CUT);
}

void thread_note_command(struct thread_row *thread, const struct call *call)
{
	struct writer_ops ops = writer_ignoring_ops;
	struct command_writer command = { { &ops } };

	ops.field = note_field;
	ops.string = add_word;
	ops.more = add_more;
	call_write(call, CALL_ENTRY_ARGUMENTS, &command.writer);
	free(thread->command);
	thread->command = command.text.size ? copy_string(buffer_text(&command.text)) : NULL;
	buffer_free(&command.text);
}

/* Time in a stop, or in a call that is not shown, is not that of the next fault. */
void thread_take_switch(struct thread_row *thread, const struct event *event)
{
	if (event->kind == EVENT_SWITCH_OUT && event->record->flags & SWITCH_STOPPED)
		thread->blocked_before_fault = UINT64_MAX;
	else if (event->thread->call || thread->blocked_before_fault == UINT64_MAX)
		thread->blocked_before_fault = times_now(event).in[RUN_BLOCKED];
}

void thread_take_fault(struct thread_row *thread, const struct event *event)
{
	struct time_use *use = &thread->use;
	bool timed = event_times(event).is_timed;
	u64 blocked = times_now(event).in[RUN_BLOCKED];
	u64 recently = blocked - MIN(thread->blocked_before_fault, blocked);

	use->faults++;
	use->timed_faults += timed;
	use->fault_time += timed ? event_duration(event) : 0;
	if (!event->thread->call)
		use->fault_blocked += timed ? MIN(recently, event_duration(event)) : recently;
	thread->blocked_before_fault = blocked;
}

static void forget_span(struct thread_row *thread, struct open_span *open)
{
	time_use_free(&open->before);
	memmove(open, open + 1, (thread->spans + --thread->span_count - open) * sizeof(*open));
}

void thread_open_span(struct thread_row *thread, const struct event *event)
{
	struct open_span open = { event->span, event->span->start, time_use_copy(&thread->use) };

	/* A filter may hide their ends. */
	if (thread->span_count == OPEN_SPAN_LIMIT)
		forget_span(thread, thread->spans);
	APPEND(thread->spans, thread->span_count, open);
}

bool thread_close_span(struct thread_row *thread, const struct event *event, struct time_use *use)
{
	for (size_t i = thread->span_count; i--;) {
		struct open_span *open = &thread->spans[i];

		if (open->span != event->span || open->start != event->span->start)
			continue;
		if (use)
			*use = time_use_since(&thread->use, &open->before);
		forget_span(thread, open);
		return true;
	}
	return false;
}
