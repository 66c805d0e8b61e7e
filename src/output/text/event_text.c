#include "output/text/event_text.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/fields.h"
#include "event/names.h"
#include "event/tracepoint.h"
#include "output/text/mark_text.h"
#include "output/text/schedule_text.h"
#include "output/text/vcpu_text.h"

void add_invocation_text(struct text_writer *text, const struct call *call)
{
	add_event_title(text, call->name);
	text_writer_start(text, false);

	bool pending = call_write(call, CALL_ENTRY_ARGUMENTS, &text->writer);

	/* A call can stop in the middle of an argument, and then goes on as in strace's layout. */
	if (pending && call->exit) {
		text_writer_start(text, text_writer_has_arguments(text));
		call_write(call, CALL_EXIT_ARGUMENTS, &text->writer);
	} else if (pending) {
		write_more(&text->writer, 0, ABSENT_BY_CHOICE);
	}
	add_closing_bracket(text);
}

static void add_error(struct text_writer *text, u64 number)
{
	struct buffer *buffer = text->buffer;
	const char *name = error_name(number), *meaning = error_text(number);

	text_writer_add_word(text, error_is_restart((s64)number) ? "?" : "-1", COLOUR_RESULT);
	buffer_add_char(buffer, ' ');
	if (name) {
		text_writer_add_word(text, name, COLOUR_ERROR);
		buffer_add_char(buffer, ' ');
	}
	text_writer_colour(text, COLOUR_ERROR);
	if (!name || !meaning) {
		buffer_printf(buffer, name ? "(Unknown error %llu)" : "(errno %llu)", number);
	} else {
		buffer_add_char(buffer, '(');
		buffer_add_text(buffer, meaning);
		buffer_add_char(buffer, ')');
	}
	text_writer_colour(text, COLOUR_NONE);
}

static void add_tampering(struct buffer *buffer, unsigned int flags)
{
	if (flags & RETURN_POKED)
		buffer_add_text(buffer, flags & RETURN_INJECTED ? " (INJECTED: args, retval)"
								: " (INJECTED: args)");
	else if (flags & RETURN_INJECTED)
		buffer_add_text(buffer, " (INJECTED)");
	if (flags & RETURN_DELAYED)
		buffer_add_text(buffer, " (DELAYED)");
}

void add_result_text(struct text_writer *text, const struct call *call)
{
	if (call->state == CALL_DETACHED)
		return buffer_add_text(text->buffer, "? <detached>");
	if (!call->exit)
		return text_writer_add_word(
			text, call->state == CALL_RESULT_LOST ? "? <unavailable>" : "?",
			COLOUR_RESULT);
	if (call_failed(call)) {
		add_error(text, -call->exit->result);
	} else {
		text_writer_start(text, false);
		text_writer_tone(text, COLOUR_RESULT);
		call_write(call, CALL_RESULT, &text->writer);
		if (may_run_vcpu(call))
			add_vcpu_exit(text->buffer, call);
		text_writer_tone(text, COLOUR_NONE);
	}
	add_tampering(text->buffer, call_tampering(call));
}

void add_start_note(struct buffer *buffer, const struct call *call)
{
	if (call_lacks_start(call))
		buffer_add_text(buffer, " /* start not seen */");
}

/* NAME(ARGUMENTS) = RESULT */
static void add_call_text(struct text_writer *text, const struct call *call)
{
	add_invocation_text(text, call);
	buffer_add(text->buffer, " = ", 3);
	add_result_text(text, call);
	if (call->entry->task.head.kind == RECORD_CALL_ENTRY)
		add_start_note(text->buffer, call);
}

static void add_signal_name(struct buffer *buffer, int number)
{
	if (signal_name(number))
		buffer_add_text(buffer, signal_name(number));
	else
		buffer_add_signed(buffer, number);
}

void add_signal_text(struct text_writer *text, const struct event *event)
{
	const struct call_decoder *decoder = event->signal.decoder;

	buffer_add_text(text->buffer, event->kind == EVENT_STOP ? "--- stopped by " : "--- ");
	add_signal_name(text->buffer, event->signal.number);
	if (event->kind == EVENT_SIGNAL) {
		buffer_add_char(text->buffer, ' ');
		text_writer_start(text, false);
		text->tone = COLOUR_VALUE;
		decoder->write_signal(decoder, event->signal.record, &text->writer);
		text_writer_tone(text, COLOUR_NONE);
	}
	buffer_add_text(text->buffer, " ---");
}

void add_exit_text(struct buffer *buffer, const struct event *event)
{
	if (event->kind == EVENT_SUPERSEDED)
		return buffer_printf(buffer, "+++ superseded by execve in pid %u +++",
				     event->successor->tid);

	int status = (int)event->exit_status;

	if (!WIFSIGNALED(status))
		return buffer_printf(buffer, "+++ exited with %d +++", WEXITSTATUS(status));
	buffer_add_text(buffer, "+++ killed by ");
	add_signal_name(buffer, WTERMSIG(status));
	buffer_add_text(buffer, WCOREDUMP(status) ? " (core dumped) +++" : " +++");
}

static void add_loss_text(struct text_writer *text, u64 events)
{
	text_writer_colour(text, COLOUR_ERROR);
	buffer_printf(text->buffer, "lost %llu event%s", events, events == 1 ? "" : "s");
	text_writer_colour(text, COLOUR_NONE);
}

static void add_warning_text(struct text_writer *text, const char *message)
{
	text_writer_colour(text, COLOUR_ERROR);
	buffer_printf(text->buffer, "warning: %s", message);
	text_writer_colour(text, COLOUR_NONE);
}

/* The format has quotes of its own, but a field's bytes must not break the line. */
static void escape_from(struct text_writer *text, size_t start)
{
	struct buffer *buffer = text->buffer;

	for (u64 word; buffer->size - start >= sizeof(word); start += sizeof(word)) {
		memcpy(&word, buffer->bytes + start, sizeof(word));
		if (!is_plain_word(word))
			break;
	}
	while (start < buffer->size && buffer->bytes[start] >= ' ' && buffer->bytes[start] < 0x7f)
		start++;
	if (start == buffer->size)
		return;

	size_t size = buffer->size - start;
	SCOPED_MEMORY char *rest = memcpy(allocate(size, 1), buffer->bytes + start, size);

	buffer->size = start;
	for (const char *next = rest; next < rest + size; next++) {
		if (*next >= ' ' && *next < 0x7f)
			buffer_add_char(buffer, *next);
		else
			add_escaped(buffer, next, 1, text->style.escapes, NULL);
	}
}

static void add_point_text(struct text_writer *text, const struct event *event)
{
	struct point_hit hit;

	if (!point_hit_of(event, &hit))
		return buffer_printf(text->buffer, "event %u, whose definition is missing",
				     hit.record->point);
	add_event_title(text, hit.point->full_name);

	size_t start = text->buffer->size;

	if (add_tracepoint_line(text->buffer, &hit)) {
		escape_from(text, start);
	} else if (hit.point->kind == POINT_CLOCK) {
		text->writer.ops->field(&text->writer, "ip", FIELD_NAMED);
		write_number(&text->writer, hit.record->instruction_pointer, NUMBER_HEX);
	} else {
		point_hit_write(&hit, &text->writer);
	}
	add_closing_bracket(text);
}

/* For a kind that has no words of its own: TITLE(FIELD=VALUE, ...) */
static void add_fields_text(struct text_writer *text, const struct event *event)
{
	const struct event_type *type = event_type(event);
	bool argument_names = text->style.argument_names;

	add_event_title(text, event_title(event));
	text->style.argument_names = true;
	if (type->arguments)
		type->arguments(event, &text->writer);
	event_write(event, PART_OUTCOME, &text->writer);
	text->style.argument_names = argument_names;
	add_closing_bracket(text);
}

void add_event_text(struct text_writer *text, const struct event *event)
{
	text_writer_start(text, false);
	switch (event->kind) {
	case EVENT_OPERATION:
		buffer_add_text(text->buffer, "uring ");
		return add_call_text(text, event->call);
	case EVENT_CALL_END:
		return add_call_text(text, event->call);
	case EVENT_SIGNAL:
	case EVENT_STOP:
		return add_signal_text(text, event);
	case EVENT_EXIT:
	case EVENT_SUPERSEDED:
		return add_exit_text(text->buffer, event);
	case EVENT_LOSS:
		return add_loss_text(text, event->loss.events);
	case EVENT_WARNING:
		return add_warning_text(text, event->warning.message);
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
	case EVENT_WAKEUP:
		return add_schedule_text(text->buffer, event);
	case EVENT_FAULT:
		return add_fault_text(text->buffer, event);
	case EVENT_POINT:
		return add_point_text(text, event);
	case EVENT_MARK:
	case EVENT_SPAN:
		return add_mark_text(text, event);
	default:
		return add_fields_text(text, event);
	}
}

void event_text_init(struct text_writer *text, struct buffer *buffer)
{
	text_writer_init(text, &(struct text_style){ .paths = true });
	text->buffer = buffer;
}
