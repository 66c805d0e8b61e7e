#include "output/text/strace_text.h"

#include "base/memory.h"
#include "output/text/event_text.h"
#include "output/text/strace_lines.h"

static struct line_origin origin_of_call(const struct call *call, u64 time)
{
	return (struct line_origin){ time, call->entry->instruction_pointer };
}

enum arguments_left {
	ARGUMENTS_BEGUN = 1,
	ARGUMENTS_PENDING = 2,
	ARGUMENTS_SPLIT = 4, /* in the middle of a struct */
};

/* NAME(ARGUMENTS, as far as they are known. Returns enum arguments_left. */
static int add_opening(struct lines *lines, const struct call *call)
{
	struct text_writer *text = &lines->text;

	add_event_title(text, call->name);
	text_writer_start(text, false);

	bool pending = call_write(call, CALL_ENTRY_ARGUMENTS, &text->writer);
	int left = text_writer_has_arguments(text) ? ARGUMENTS_BEGUN : 0;
	size_t size = text->buffer->size;

	if (pending)
		call_write(call, CALL_LEADING_INPUTS, &text->writer);
	if (text->buffer->size > size)
		left |= ARGUMENTS_SPLIT;
	text_writer_tone(text, COLOUR_NONE);
	return left | (pending ? ARGUMENTS_PENDING : 0);
}

static void print_personality(struct lines *lines, const struct event *event)
{
	const struct entry_record *entry = event->call->entry;

	line_begin(lines, event, origin_of_call(event->call, event->call->start));
	buffer_printf(lines->text.buffer, "[ Process PID=%u runs in %s mode. ]", event->thread->tid,
		      is_x32_call(entry)	  ? "x32"
		      : abi_is_32_bit(entry->abi) ? "32 bit"
						  : "64 bit");
	line_end(lines);
}

static void print_entry(struct lines *lines, const struct event *event)
{
	const struct call *call = event->call;
	const struct thread *thread = event->thread;
	struct thread_line *line = line_of(lines, thread);

	if (abi_is_32_bit(line->abi) != abi_is_32_bit(call->entry->abi) ||
	    line->in_x32 != is_x32_call(call->entry)) {
		line->abi = call->entry->abi;
		line->in_x32 = is_x32_call(call->entry);
		if (!(lines->options->quiet & QUIET_PERSONALITY))
			print_personality(lines, event);
	}
	line_begin(lines, event, origin_of_call(call, call->start));
	line->arguments_left = add_opening(lines, call);
	line_suspend(lines, thread);
}

static void add_duration(struct buffer *buffer, const struct call *call,
			 struct time_column duration)
{
	if (!call->exit || !duration.shown)
		return;
	buffer_add_text(buffer, " <");
	add_seconds(buffer, call->exit->head.time - call->start, 0, duration.decimals);
	buffer_add_char(buffer, '>');
}

/* For a call that has not returned, where it is shown for having taken long. */
static void add_elapsed(struct lines *lines, const struct event *event)
{
	const struct strace_text_options *options = lines->options;
	struct buffer *buffer = lines->text.buffer;

	if (!options->shows_elapsed || event->call->exit || !event_duration(event))
		return;
	buffer_add_text(buffer, " <unfinished after ");
	add_seconds(buffer, event_duration(event), 0,
		    options->duration.shown ? options->duration.decimals : 6);
	buffer_add_char(buffer, '>');
}

static bool shows_times(const struct strace_text_options *options)
{
	return options->duration.shown || options->clock != CLOCK_NOT_SHOWN ||
	       options->relative_time.shown || options->shows_elapsed;
}

static bool shows_stack(const struct lines *lines, const struct event *event)
{
	return !lines->options->hides_stacks && event_piece(event, PIECE_STACK);
}

/* The outputs, less the start of them that the entry has shown. */
static void add_split_outputs(struct text_writer *text, const struct call *call, bool begun)
{
	struct buffer *buffer = text->buffer;
	size_t start = buffer->size, invisible = text->invisible;

	call_write(call, CALL_LEADING_INPUTS, &text->writer);

	size_t shown = buffer->size - start, shown_invisible = text->invisible - invisible;

	text_writer_start(text, begun);
	call_write(call, CALL_EXIT_ARGUMENTS, &text->writer);

	char *first = buffer->bytes + start;
	/* They start otherwise only if the struct has become unreadable. */
	size_t copies =
		1 + (buffer->size - start >= 2 * shown && !memcmp(first, first + shown, shown));

	buffer->size -= copies * shown;
	text->invisible -= copies * shown_invisible;
	memmove(first, first + copies * shown, buffer->size - start);
}

/* ARGUMENTS) = RESULT */
static void add_closing(struct lines *lines, const struct call *call, u8 left)
{
	struct text_writer *text = &lines->text;

	if (left & ARGUMENTS_PENDING && call->exit) {
		text_writer_start(text, left & ARGUMENTS_BEGUN);
		text->tone = COLOUR_VALUE;
		if (!(left & ARGUMENTS_BEGUN))
			text_writer_colour(text, COLOUR_VALUE);
		if (left & ARGUMENTS_SPLIT)
			add_split_outputs(text, call, left & ARGUMENTS_BEGUN);
		else
			call_write(call, CALL_EXIT_ARGUMENTS, &text->writer);
	} else if (left & ARGUMENTS_PENDING) {
		buffer_add_text(text->buffer, " <unfinished ...>");
	}
	add_closing_bracket(text);
	line_pad_to_result(lines);
	text_writer_add_word(text, "=", COLOUR_PUNCTUATION);
	text_writer_colour(text, COLOUR_NONE); /* again, so that the bytes are strace's */
	buffer_add_char(text->buffer, ' ');
	add_result_text(text, call);
}

static void print_end(struct lines *lines, const struct event *event)
{
	const struct call *call = event->call;
	const struct thread *thread = event->thread;

	if (!line_continue(lines, thread)) {
		if (call->state == CALL_DETACHED && !shows_stack(lines, event))
			return;
		line_begin(lines, event, origin_of_call(call, event->time));
		buffer_add_text(lines->text.buffer, "<... ");
		buffer_add_text(lines->text.buffer, call->name);
		buffer_add_text(lines->text.buffer, " resumed>");
	}

	struct buffer *buffer = lines->text.buffer;

	if (call->state == CALL_DETACHED)
		buffer_add_text(buffer, " <detached ...>");
	else
		add_closing(lines, call, line_of(lines, thread)->arguments_left);
	if (shows_times(lines->options) && (call->exit || lines->options->shows_elapsed))
		add_start_note(buffer, call);
	add_duration(buffer, call, lines->options->duration);
	add_elapsed(lines, event);
	line_end_event(lines, event);
}

/* One line, when it ends, and always with its latency. */
static void print_operation(struct lines *lines, const struct event *event)
{
	const struct call *call = event->call;
	struct time_column duration = lines->options->duration;

	line_begin(lines, event, (struct line_origin){ event->time });

	struct buffer *buffer = lines->text.buffer;

	buffer_add_text(buffer, "=== uring ");
	add_invocation_text(&lines->text, call);
	line_pad_to_result(lines);
	buffer_add_text(buffer, call->exit ? "= " : "= ?");
	if (!duration.shown)
		duration = (struct time_column){ true, 6 };
	if (call->entry->task.head.flags & ENTRY_LATE)
		duration.shown = false;
	if (call->exit)
		add_result_text(&lines->text, call);
	add_duration(buffer, call, duration);
	add_elapsed(lines, event);
	line_end(lines);
}

static void print_signal(struct lines *lines, const struct event *event)
{
	const struct signal_record *record = event->signal.record;

	line_begin(lines, event, (struct line_origin){ event->time, record->instruction_pointer });

	add_signal_text(&lines->text, event);
	line_end_event(lines, event);
}

static void print_exit(struct lines *lines, const struct event *event)
{
	if (!lines_show_exit(lines, event))
		return;
	line_begin(lines, event, (struct line_origin){ event->time });
	add_exit_text(lines->text.buffer, event);
	line_end(lines);
}

static void print_superseded(struct lines *lines, const struct event *event)
{
	if (line_continue(lines, event->successor)) {
		buffer_printf(lines->text.buffer, " <pid changed to %u ...>", event->thread->tid);
		line_end(lines);
	}
	if (lines->options->quiet & QUIET_THREAD_EXECVE)
		return;
	line_begin(lines, event, (struct line_origin){ event->time });
	add_exit_text(lines->text.buffer, event);
	line_end(lines);
}

/* An event that strace does not know. */
static void print_own(struct lines *lines, const struct event *event)
{
	line_begin(lines, event, (struct line_origin){ event->time });
	buffer_add_text(lines->text.buffer, "=== ");
	add_event_text(&lines->text, event);
	line_end_event(lines, event);
}

static void announce(struct lines *lines, const struct event *event)
{
	u32 tid = event->thread->tid;

	if (lines->options->quiet & QUIET_ATTACH)
		return;
	if (event->kind == EVENT_DETACH)
		lines_notice(lines, "Process %u detached", tid);
	else if (event->attach.thread_count > 1)
		lines_notice(lines, "Process %u attached with %u threads", tid,
			     event->attach.thread_count);
	else if (event->attach.thread_count || event->attach.cause == ATTACH_FORKED)
		lines_notice(lines, "Process %u attached", tid);
	if (event->kind == EVENT_ATTACH && event->attach.thread_count && event->attach.is_stopped)
		lines_notice(lines, "Process %u is stopped, by a signal or a debugger", tid);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct lines *lines = container_of(sink, struct lines, sink);

	lines->text.thread = event->thread;
	switch (event->kind) {
	case EVENT_CALL_ENTRY:
		return print_entry(lines, event);
	case EVENT_CALL_END:
		return print_end(lines, event);
	case EVENT_OPERATION:
		return print_operation(lines, event);
	case EVENT_SIGNAL:
	case EVENT_STOP:
		return print_signal(lines, event);
	case EVENT_EXIT:
		return print_exit(lines, event);
	case EVENT_SUPERSEDED:
		return print_superseded(lines, event);
	case EVENT_ATTACH:
		if (lines->options->makes_empty_files)
			thread_files_get(lines->files, event->thread->tid);
		return announce(lines, event);
	case EVENT_DETACH:
		return announce(lines, event);
	default:
		if (lines_show_event(event))
			print_own(lines, event);
	}
}

struct sink *strace_text_new(const struct strace_text_options *options, struct stream *stream)
{
	return lines_init(allocate(1, sizeof(struct lines)), options, stream, take_event);
}
