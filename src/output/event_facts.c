#include "output/event_facts.h"

#include <sys/wait.h>

#include "event/mark.h"
#include "event/names.h"
#include "event/point.h"
#include "event/span.h"
#include "output/kinds/point_output.h"

const char *event_category(const struct event *event)
{
	switch (event->kind) {
	case EVENT_CALL_END:
		return "syscall";
	case EVENT_OPERATION:
		return "uring";
	case EVENT_SIGNAL:
		return "signal";
	case EVENT_EXIT:
		return "exit";
	case EVENT_LOSS:
		return "lost";
	case EVENT_WARNING:
		return "warning";
	case EVENT_FAULT:
		return "fault";
	case EVENT_POINT:
		return point_kind(event);
	case EVENT_MARK:
		return mark_kind_of(event) == MARK_COUNTER ? "counter" : "mark";
	case EVENT_SPAN:
		return "span";
	default:
		return NULL;
	}
}

const char *event_title(const struct event *event)
{
	switch (event->kind) {
	case EVENT_CALL_END:
	case EVENT_OPERATION:
		return event->call->name;
	case EVENT_SIGNAL:
		return signal_name(event->signal.number) ?: "signal";
	case EVENT_FAULT:
		return event->record->flags & FAULT_MAJOR ? "major fault" : "minor fault";
	case EVENT_POINT:
		return point_name_of(event);
	case EVENT_SPAN:
		return event->span->name;
	default:
		return event_category(event);
	}
}

u64 event_duration(const struct event *event)
{
	u64 start = event_start(event);

	if (event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION) {
		if (event->call->state == CALL_RESULT_LOST)
			return 0;
	}
	return start < event->time ? event->time - start : 0;
}

void event_text_init(struct text_writer *text, struct buffer *buffer)
{
	text_writer_init(text, &(struct text_style){ .paths = true });
	text->buffer = buffer;
}

void add_exit_status(struct buffer *buffer, u32 status)
{
	int signal = WTERMSIG(status);

	if (!WIFSIGNALED(status))
		buffer_printf(buffer, "exit %d", WEXITSTATUS(status));
	else if (signal_name(signal))
		buffer_printf(buffer, "killed by %s", signal_name(signal));
	else
		buffer_printf(buffer, "killed by signal %d", signal);
}
