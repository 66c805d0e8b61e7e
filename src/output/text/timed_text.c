#include "output/text/timed_text.h"

#include "base/memory.h"
#include "base/text.h"
#include "output/text/event_text.h"
#include "output/text/schedule_text.h"
#include "output/text/strace_lines.h"

struct timed_text {
	struct lines lines;
	u64 start;

	/* The thread's name on the last line, and what it was made from. */
	char name[4 * COMM_SIZE + sizeof("/4294967295")];
	size_t name_size;
	char comm[COMM_SIZE];
	u32 tid;
};

static void add_thread(struct timed_text *printer, const char *comm, u32 tid)
{
	struct buffer *buffer = printer->lines.text.buffer;
	size_t start = buffer->size;

	if (tid && tid == printer->tid && !memcmp(comm, printer->comm, COMM_SIZE))
		return buffer_add(buffer, printer->name, printer->name_size);
	add_thread_name(buffer, tid ? comm : "?", tid);
	printer->name_size = buffer->size - start;
	memcpy(printer->name, buffer->bytes + start, printer->name_size);
	memcpy(printer->comm, comm, COMM_SIZE);
	printer->tid = tid;
}

/* Also as far as it had come, if it has not returned and was meant to. */
static bool shows_duration(const struct call *call)
{
	const struct record *entry = &call->entry->task.head;

	if (entry->kind == RECORD_URING_SUBMIT)
		return call->exit ? !(entry->flags & ENTRY_LATE) : call->state == CALL_DETACHED;
	return call->exit || (call->state != CALL_RESULT_LOST && !starts_with(call->name, "exit"));
}

static void print_event(struct timed_text *printer, const struct event *event)
{
	struct lines *lines = &printer->lines;
	struct buffer *buffer = lines->text.buffer;
	const struct thread *thread = event->thread;
	bool is_call = event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION;
	struct event_times times = event_times(event);

	line_add_columns(
		lines, event,
		(struct line_origin){ times.start,
				      is_call ? event->call->entry->instruction_pointer : 0 });
	add_milliseconds(buffer, times.start > printer->start ? times.start - printer->start : 0,
			 6);
	if (is_call ? shows_duration(event->call) : times.is_timed) {
		buffer_add(buffer, " (", 2);
		add_milliseconds(buffer, times.end - times.start, 2);
		buffer_add_text(buffer, " ms): ");
	} else {
		buffer_add_text(buffer, " (         ): ");
	}
	add_thread(printer, event_origin(event).comm, thread->tid);
	text_writer_add_inner_id(&lines->text, thread);
	buffer_add_char(buffer, ' ');
	lines->text.thread = thread;
	add_event_text(&lines->text, event);
	line_end_event(lines, event);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct timed_text *printer = container_of(sink, struct timed_text, lines.sink);

	printer->start = printer->start ?: event->time;
	if (event->kind == EVENT_CALL_ENTRY)
		line_of(&printer->lines, event->thread)->abi = event->call->entry->abi;
	else if (event->kind == EVENT_EXIT ? lines_show_exit(&printer->lines, event)
					   : event->kind == EVENT_STOP || lines_show_event(event))
		print_event(printer, event);
}

struct sink *timed_text_new(const struct strace_text_options *options, u64 start,
			    struct stream *stream)
{
	struct timed_text *printer = allocate(1, sizeof(*printer));

	printer->start = start;
	return lines_init(&printer->lines, options, stream, take_event);
}
