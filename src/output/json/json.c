#include "output/json/json.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "event/names.h"
#include "output/json/json_string.h"
#include "output/json/json_writer.h"
#include "output/kinds/mark_output.h"
#include "output/kinds/point_output.h"
#include "output/kinds/schedule_output.h"
#include "output/kinds/stack_output.h"

struct json {
	struct sink sink;
	struct stream *stream;
	struct json_writer values;
};

static void add_number(struct buffer *buffer, const char *opening, u64 value)
{
	buffer_add_text(buffer, opening);
	buffer_add_unsigned(buffer, value);
}

static void add_name(struct buffer *buffer, const char *opening, const char *name, u64 number)
{
	buffer_add_text(buffer, opening);
	if (name)
		add_json_text(buffer, name);
	else
		buffer_printf(buffer, "\"%llu\"", number);
}

static void begin_event(struct buffer *buffer, const struct event *event, const char *kind)
{
	const struct entry_record *entry =
		event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION ? event->call->entry
										: NULL;
	const char *comm = entry ? entry->task.comm : event->thread->comm;

	add_number(buffer, "{\"time\":", event_start(event));
	add_number(buffer, ",\"pid\":", event->thread->pid);
	add_number(buffer, ",\"tid\":", entry ? entry->task.head.tid : event->thread->tid);
	if (event->thread->inner_tid) {
		add_number(buffer, ",\"inner_pid\":", event->thread->inner_pid);
		add_number(buffer, ",\"inner_tid\":", event->thread->inner_tid);
	}
	buffer_add_text(buffer, ",\"comm\":");
	add_json_string(buffer, comm, strnlen(comm, COMM_SIZE));
	if (event->cpu == UNKNOWN_CPU)
		buffer_add_text(buffer, ",\"cpu\":null");
	else
		add_number(buffer, ",\"cpu\":", entry ? entry->task.head.cpu : event->cpu);
	buffer_add_text(buffer, ",\"kind\":");
	add_json_text(buffer, kind);
}

/* "result" is there only if it says more than "ret". */
static void add_result(struct json *json, const struct call *call)
{
	struct buffer *buffer = &json->stream->buffer;

	buffer_add_text(buffer, ",\"ret\":");

	size_t digits = buffer->size;

	buffer_add_signed(buffer, call->exit->result);

	size_t end = buffer->size, size = end - digits;

	json_writer_start(&json->values, true);
	write_field(&json->values.writer, "result");
	call_write(call, CALL_RESULT, &json->values.writer);
	if (buffer->size == end + strlen(",\"result\":") + size &&
	    !memcmp(buffer->bytes + digits, buffer->bytes + buffer->size - size, size))
		buffer->size = end;
}

static void add_call(struct json *json, const struct call *call)
{
	static const char *const endings[] = {
		[CALL_NEVER_RETURNED] = "unfinished",
		[CALL_DETACHED] = "detached",
		[CALL_RESULT_LOST] = "unavailable",
	};
	struct buffer *buffer = &json->stream->buffer;

	add_name(buffer, ",\"name\":", call->name, 0);
	if (abi_is_32_bit(call->entry->abi))
		add_name(buffer, ",\"abi\":", abi_name(call->entry->abi), 0);
	buffer_add_text(buffer, ",\"args\":{");
	json_writer_start(&json->values, false);
	if (call_write(call, CALL_ENTRY_ARGUMENTS, &json->values.writer) && call->exit)
		call_write(call, CALL_EXIT_ARGUMENTS, &json->values.writer);
	buffer_add_char(buffer, '}');
	if (!call->exit)
		return add_name(buffer, ",\"ret\":null,\"status\":", endings[call->state], 0);
	if (call_failed(call))
		add_name(buffer, ",\"ret\":-1,\"error\":", error_name(-call->exit->result),
			 -call->exit->result);
	else
		add_result(json, call);
	add_number(buffer, ",\"duration\":", call->exit->head.time - call->start);
	if (call->entry->task.head.flags & (ENTRY_LATE | ENTRY_ATTACHED))
		buffer_add_text(buffer, ",\"entry_unseen\":true");
}

static void add_signal(struct json *json, const struct event *event)
{
	struct buffer *buffer = &json->stream->buffer;

	add_name(buffer, ",\"name\":", signal_name(event->signal.number), event->signal.number);
	json_writer_start(&json->values, true);
	write_field(&json->values.writer, "args");
	event->signal.decoder->write_signal(event->signal.decoder, event->signal.record,
					    &json->values.writer);
	if (event->signal.record->task.head.flags & SIGNAL_STOPS)
		buffer_add_text(buffer, ",\"stops\":true");
}

static void add_exit(struct buffer *buffer, int status)
{
	if (!WIFSIGNALED(status))
		return add_number(buffer, ",\"status\":", WEXITSTATUS(status));
	add_name(buffer, ",\"signal\":", signal_name(WTERMSIG(status)), WTERMSIG(status));
	if (WCOREDUMP(status))
		buffer_add_text(buffer, ",\"core_dumped\":true");
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct json *json = container_of(sink, struct json, sink);
	struct buffer *buffer = &json->stream->buffer;

	switch (event->kind) {
	case EVENT_CALL_END:
		begin_event(buffer, event, "syscall");
		add_call(json, event->call);
		add_run_times_json(buffer, event);
		break;
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
	case EVENT_WAKEUP:
		begin_event(buffer, event, "tracepoint");
		add_schedule_json(buffer, event);
		break;
	case EVENT_FAULT:
		begin_event(buffer, event, "fault");
		add_fault_json(buffer, event);
		break;
	case EVENT_OPERATION:
		begin_event(buffer, event, "uring");
		add_call(json, event->call);
		add_number(buffer, ",\"user_data\":", event->call->entry->instruction_pointer);
		break;
	case EVENT_SIGNAL:
		begin_event(buffer, event, "signal");
		add_signal(json, event);
		break;
	case EVENT_EXIT:
		begin_event(buffer, event, "exit");
		add_exit(buffer, (int)event->exit_status);
		break;
	case EVENT_SUPERSEDED:
		begin_event(buffer, event, "exit");
		add_number(buffer, ",\"superseded_by\":", event->successor->tid);
		break;
	case EVENT_LOSS:
		begin_event(buffer, event, "lost");
		add_number(buffer, ",\"count\":", event->loss.events);
		break;
	case EVENT_WARNING:
		begin_event(buffer, event, "warning");
		buffer_add_text(buffer, ",\"message\":");
		add_json_text(buffer, event->warning.message);
		break;
	case EVENT_POINT:
		if (!point_kind(event))
			return;
		begin_event(buffer, event, point_kind(event));
		add_point_json(&json->values, event);
		break;
	case EVENT_MARK:
	case EVENT_SPAN:
		if (!mark_kind(event))
			return;
		begin_event(buffer, event, mark_kind(event));
		add_mark_json(&json->values, event);
		break;
	default:
		return;
	}
	json_writer_add_remarks(&json->values);
	add_stack_json(buffer, event);
	buffer_add_text(buffer, "}\n");
	stream_flush_if_full(json->stream);
}

static bool flush(struct sink *sink)
{
	return stream_flush(container_of(sink, struct json, sink)->stream);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct json *json = container_of(sink, struct json, sink);

	json_writer_free(&json->values);
	free(json);
	return true;
}

struct sink *json_new(struct stream *stream, bool paths)
{
	struct json *json = allocate(1, sizeof(*json));

	json->sink = (struct sink){ take_event, flush, finish };
	json->stream = stream;
	json_writer_init(&json->values, &stream->buffer, paths);
	return &json->sink;
}
