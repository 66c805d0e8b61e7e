#include "output/text/timed_text.h"

#include <stdlib.h>

#include "base/memory.h"
#include "event/faults.h"
#include "event/span.h"
#include "output/kinds/schedule_output.h"
#include "output/text/data_dump.h"
#include "output/text/event_text.h"
#include "output/text/strace_lines.h"

struct timed_text {
	struct sink sink;
	struct lines lines;
	u64 start;
	bool dumps;

	/* That of the last line, with what it was made from. */
	struct buffer thread_name;
	char comm[COMM_SIZE];
	u32 tid;
};

static bool has_duration(const struct event *event)
{
	switch (event->kind) {
	case EVENT_CALL_END:
		return event->call->exit;
	case EVENT_OPERATION:
		return event->call->exit && !(event->call->entry->task.head.flags & ENTRY_LATE);
	case EVENT_FAULT:
		return event->record->flags & FAULT_TIMED;
	case EVENT_SPAN:
		return event->span->state == SPAN_ENDED;
	default:
		return false;
	}
}

static void add_thread(struct timed_text *printer, const char *comm, const struct thread *thread)
{
	struct buffer *name = &printer->thread_name;
	u32 tid = thread->tid;

	if (!name->size || tid != printer->tid || memcmp(comm, printer->comm, COMM_SIZE) != 0) {
		memcpy(printer->comm, comm, COMM_SIZE);
		printer->tid = tid;
		name->size = 0;
		add_thread_name(name, tid ? comm : "?", tid);
	}
	buffer_add(printer->lines.text.buffer, name->bytes, name->size);
	text_writer_add_inner_id(&printer->lines.text, thread);
	buffer_add_char(printer->lines.text.buffer, ' ');
}

static void print_event(struct timed_text *printer, const struct event *event)
{
	struct lines *lines = &printer->lines;
	struct buffer *buffer = lines->text.buffer;
	bool is_call = event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION;
	const struct call *call = event->call;
	u64 start = event_start(event);
	u64 end = is_call && call->exit ? call->exit->head.time : event->time;

	line_add_columns(
		lines, event->thread,
		(struct line_origin){ start, is_call ? call->entry->instruction_pointer : 0 });
	add_milliseconds(buffer, start > printer->start ? start - printer->start : 0, 6);
	if (has_duration(event)) {
		buffer_add(buffer, " (", 2);
		add_milliseconds(buffer, end - start, 2);
		buffer_add_text(buffer, " ms): ");
	} else {
		buffer_add_text(buffer, " (         ): ");
	}
	add_thread(printer, is_call ? call->entry->task.comm : event->thread->comm, event->thread);
	lines->text.thread = event->thread;
	if (event->kind != EVENT_CALL_END) {
		add_event_text(&lines->text, event);
	} else if (repeats_recall(lines->repeats, &lines->text, call, 0) < 0) {
		add_call_text(&lines->text, call);
		repeats_keep(lines->repeats, &lines->text, 0);
	}
	if (lines->options->run_times && event->kind == EVENT_CALL_END)
		add_run_times_text(buffer, event);
	line_end(lines);
	if (printer->dumps && event->kind == EVENT_CALL_END && call->exit)
		add_data_dump(buffer, call, &lines->options->dumped_reads,
			      &lines->options->dumped_writes);
	line_add_stack(lines, event);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct timed_text *printer = container_of(sink, struct timed_text, sink);

	printer->start = printer->start ?: event->time;
	switch (event->kind) {
	case EVENT_CALL_ENTRY:
		event->thread->abi = event->call->entry->abi;
		return;
	case EVENT_ATTACH:
	case EVENT_DETACH:
	case EVENT_VANISH:
	case EVENT_EXEC:
		return;
	case EVENT_EXIT:
		if (lines_show_exit(&printer->lines, event))
			print_event(printer, event);
		return;
	default:
		return print_event(printer, event);
	}
}

static bool flush(struct sink *sink)
{
	return lines_flush(&container_of(sink, struct timed_text, sink)->lines);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct timed_text *printer = container_of(sink, struct timed_text, sink);
	bool ok = lines_finish(&printer->lines, error);

	buffer_free(&printer->thread_name);
	free(printer);
	return ok;
}

struct sink *timed_text_new(const struct strace_text_options *options, u64 start,
			    struct stream *stream)
{
	struct timed_text *printer = allocate(1, sizeof(*printer));

	printer->sink = (struct sink){ take_event, flush, finish };
	printer->start = start;
	printer->dumps = !number_set_is_empty(&options->dumped_reads) ||
			 !number_set_is_empty(&options->dumped_writes);
	lines_init(&printer->lines, options, stream);
	return &printer->sink;
}
