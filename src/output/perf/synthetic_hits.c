#include "output/perf/synthetic_hits.h"

#include <limits.h>

#include "event/mark.h"
#include "event/span.h"

#define NUMBER(value) ((struct field_content){ .number = (value) })
#define BYTES(start, count) ((struct field_content){ .bytes = (start), .size = (count) })
#define COMM(comm) BYTES(comm, COMM_SIZE - 1)
#define UNKNOWN ((struct field_content){ .unknown = true })

#define FILL(data, result, ...) fill(data, result, (struct field_content[]){ __VA_ARGS__ })

static void fill(struct buffer *data, struct perf_event *result,
		 const struct field_content *contents)
{
	result->unknown_fields = synthetic_fill(result->hit.point, result->tid, contents, data);
	result->hit.data = (const u8 *)data->bytes;
	result->hit.size = data->size;
}

static void read_call(struct buffer *data, struct perf_event *result, bool is_raw)
{
	const struct call *call = result->source->call;
	const struct entry_record *entry = call->entry;
	const u64 *args = entry->args;
	struct field_content number = NUMBER((s32)entry->number);

	result->ip = entry->instruction_pointer;
	if (result->source->kind == EVENT_CALL_END)
		return FILL(data, result, number, NUMBER(call->exit->result));
	result->time = call->start;
	result->cpu = entry->task.head.cpu == UNKNOWN_CPU ? CPU_UNKNOWN : entry->task.head.cpu;
	if (is_raw)
		return FILL(data, result, number, BYTES(args, sizeof(entry->args)));
	FILL(data, result, number, NUMBER(args[0]), NUMBER(args[1]), NUMBER(args[2]),
	     NUMBER(args[3]), NUMBER(args[4]), NUMBER(args[5]));
}

static void read_switch(struct buffer *data, struct perf_event *result)
{
	const struct schedule_record *record = (const void *)result->source->record;
	u8 flags = record->task.head.flags;
	u64 state = !(flags & SWITCH_BLOCKED)	     ? 0
		    : flags & SWITCH_STOPPED	     ? 4
		    : flags & SWITCH_UNINTERRUPTIBLE ? 2
						     : 1;

	FILL(data, result, COMM(result->comm), NUMBER(result->tid), NUMBER(record->priority),
	     NUMBER(state), COMM(record->peer.comm), NUMBER(record->peer.tid),
	     NUMBER(record->peer_priority));
}

/* The kernel's event happens in the waker. */
static void read_wakeup(struct buffer *data, struct perf_event *result)
{
	const struct schedule_record *record = (const void *)result->source->record;
	const struct thread *woken = result->source->thread;

	result->pid = record->peer.pid;
	result->tid = record->peer.tid;
	result->comm = record->peer.comm;
	FILL(data, result, COMM(woken->comm), NUMBER(woken->tid), NUMBER(record->priority),
	     NUMBER(record->last_cpu));
}

/* Likewise in the parent, whose name the child still has. */
static void read_fork(struct buffer *data, struct perf_event *result)
{
	const struct event *event = result->source;

	result->pid = event->attach.parent_pid;
	result->tid = event->attach.parent_tid;
	FILL(data, result, COMM(result->comm), NUMBER(result->tid), COMM(result->comm),
	     NUMBER(event->thread->tid));
}

/* The first string that the running execve was given is the file's name. */
static void read_exec(struct buffer *data, struct perf_event *result)
{
	const struct call *call = result->source->thread->call;
	const struct exec_record *record = (const void *)result->source->record;
	struct field_content file = UNKNOWN;

	if (call && call->name) {
		struct pieces pieces = pieces_of(&call->entry->task.head, sizeof(*call->entry));
		u64 address = call->entry->args[!strcmp(call->name, "execveat")];
		struct byte_range range = pieces_string(&pieces, address, PATH_MAX);

		if (range.size && !range.bytes[range.size - 1])
			file = BYTES(range.bytes, range.size - 1);
	}
	FILL(data, result, file, NUMBER(result->tid), NUMBER(record->old_tid));
}

static void read_signal(struct buffer *data, struct perf_event *result)
{
	const struct signal_record *record = result->source->signal.record;
	s32 words[3];

	memcpy(words, record->info, sizeof(words));
	result->ip = record->instruction_pointer;
	FILL(data, result, NUMBER(result->source->signal.number), NUMBER(words[1]),
	     NUMBER(words[2]), UNKNOWN, UNKNOWN);
}

static void read_operation(struct buffer *data, struct perf_event *result)
{
	const struct call *call = result->source->call;
	const char *name = call->name ?: "";

	FILL(data, result, BYTES(name, strlen(name)),
	     call->exit ? NUMBER(call->exit->result) : UNKNOWN,
	     call->exit ? NUMBER(call->exit->head.time - call->start) : UNKNOWN,
	     NUMBER(call->entry->instruction_pointer));
}

static void read_mark(struct buffer *data, struct perf_event *result)
{
	struct mark mark;

	mark_read(result->source, &mark);
	FILL(data, result, BYTES(mark.text, mark.size), BYTES(&mark.value, sizeof(mark.value)));
}

void read_synthetic(struct buffer *data, enum synthetic_kind kind, struct perf_event *result)
{
	const struct event *event = result->source;

	switch (kind) {
	case SYNTHETIC_SWITCH:
		return read_switch(data, result);
	case SYNTHETIC_WAKING:
	case SYNTHETIC_WAKEUP:
		return read_wakeup(data, result);
	case SYNTHETIC_FORK:
		return read_fork(data, result);
	case SYNTHETIC_EXEC:
		return read_exec(data, result);
	case SYNTHETIC_EXIT:
		return FILL(data, result, COMM(result->comm), NUMBER(result->tid), UNKNOWN);
	case SYNTHETIC_SIGNAL:
		return read_signal(data, result);
	case SYNTHETIC_MINOR_FAULT:
	case SYNTHETIC_MAJOR_FAULT:
		result->ip = ((const struct fault_record *)event->record)->instruction_pointer;
		result->address = ((const struct fault_record *)event->record)->address;
		return;
	case SYNTHETIC_SWITCH_IN:
		return;
	case SYNTHETIC_OPERATION:
		return read_operation(data, result);
	case SYNTHETIC_MARK:
	case SYNTHETIC_COUNTER:
		return read_mark(data, result);
	case SYNTHETIC_SPAN_BEGIN:
	case SYNTHETIC_SPAN:
		return FILL(data, result, BYTES(event->span->name, strlen(event->span->name)),
			    event->span->state == SPAN_ENDED
				    ? NUMBER(event->time - event->span->start)
				    : UNKNOWN);
	case SYNTHETIC_LOSS:
		return FILL(data, result, NUMBER(event->loss.events + event->loss.results));
	default:
		return read_call(data, result, kind != SYNTHETIC_COUNT);
	}
}
