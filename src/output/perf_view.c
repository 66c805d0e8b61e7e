#include "output/perf_view.h"

#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/mark.h"
#include "event/spans.h"
#include "output/stand_ins.h"

#define NUMBER(value) ((struct field_content){ .number = (value) })
#define BYTES(start, count) ((struct field_content){ .bytes = (start), .size = (count) })
#define COMM(comm) BYTES(comm, COMM_SIZE - 1)
#define UNKNOWN ((struct field_content){ .unknown = true })

struct view_type {
	struct perf_type type;
	enum stand_in stand_in;		     /* or STAND_IN_COUNT */
	const struct definition *definition; /* what a recorded point's copy was made from */
	u64 definition_size;
};

struct perf_view {
	struct trace_info info;
	bool raw_calls;
	struct view_type **types;
	size_t type_count;
	struct id_map points;
	struct view_type *stand_ins[STAND_IN_COUNT];
	struct view_type *calls[SYSCALL_SLOTS][2];
	bool call_is_unnamed[SYSCALL_SLOTS];
	struct buffer data;
	struct mark mark;
};

struct perf_view *perf_view_new(const struct trace_info *info, bool raw_calls)
{
	struct perf_view *view = allocate(1, sizeof(*view));

	view->info = *info;
	view->raw_calls = raw_calls;
	return view;
}

void perf_view_free(struct perf_view *view)
{
	for (size_t i = 0; i < view->type_count; i++) {
		point_free(view->types[i]->type.point);
		free(view->types[i]);
	}
	free(view->types);
	id_map_free(&view->points);
	buffer_free(&view->data);
	free(view);
}

static struct view_type *add_type(struct perf_view *view, struct point *point,
				  enum stand_in stand_in)
{
	struct view_type *made = allocate(1, sizeof(*made));
	struct perf_event_attr attributes = { 0 };
	bool of_perf = point->attributes_size;

	if (of_perf)
		memcpy(&attributes, point->attributes,
		       MIN(point->attributes_size, sizeof(attributes)));
	made->stand_in = stand_in;
	made->type = (struct perf_type){
		.index = view->type_count,
		.point = point,
		.is_sample = point->kind == POINT_CLOCK,
		.is_probe = point->kind != POINT_CLOCK && point->kind != POINT_TRACEPOINT &&
			    !*point->format,
		.has_address = stand_in == STAND_IN_MINOR_FAULT || stand_in == STAND_IN_MAJOR_FAULT,
		.lacks_cpu = of_perf && !(attributes.sample_type & PERF_SAMPLE_CPU),
		.lacks_time = of_perf && !(attributes.sample_type & PERF_SAMPLE_TIME),
	};
	APPEND(view->types, view->type_count, made);
	return made;
}

/* The view has copies of its own, since a definition goes when its id is defined anew. */
const struct perf_type *perf_view_point(struct perf_view *view,
					const struct definitions *definitions, u32 id)
{
	const struct definition *definition = definitions_find(definitions, DEFINE_POINT, id);
	struct view_type *known = id_map_find(&view->points, id);

	if (!definition)
		return NULL;
	if (known && known->definition == definition && known->definition_size == definition->size)
		return &known->type;

	struct point *point = point_parse(definition->bytes, definition->size);

	if (!point)
		return NULL;
	known = add_type(view, point, STAND_IN_COUNT);
	known->definition = definition;
	known->definition_size = definition->size;
	id_map_put(&view->points, id, known);
	return &known->type;
}

void perf_view_each_point(struct perf_view *view, const struct definitions *definitions,
			  void (*take)(void *context, const struct perf_type *type), void *context)
{
	/* Ids are given out in order. The limit is for a damaged file. */
	size_t left = definitions ? definitions->of_kind[DEFINE_POINT].count : 0;

	for (u32 id = 0; left && id <= UINT16_MAX; id++) {
		const struct perf_type *type = perf_view_point(view, definitions, id);

		left -= !!definitions_find(definitions, DEFINE_POINT, id);
		if (type)
			take(context, type);
	}
}

static void note_namesake(void *context, const struct perf_type *recorded)
{
	struct perf_type *stand_in = context;

	stand_in->is_recorded |= !strcmp(recorded->point->full_name, stand_in->point->full_name);
}

static struct view_type *add_stand_in(struct perf_view *view, const struct event *event,
				      struct point *point, enum stand_in kind)
{
	struct view_type *made = point ? add_type(view, point, kind) : NULL;

	if (made)
		perf_view_each_point(view, event->definitions, note_namesake, &made->type);
	return made;
}

static const struct perf_type *unless_recorded(const struct view_type *stand_in)
{
	return stand_in && !stand_in->type.is_recorded ? &stand_in->type : NULL;
}

static const struct perf_type *stand_in_type(struct perf_view *view, const struct event *event,
					     enum stand_in kind)
{
	if (!view->stand_ins[kind])
		view->stand_ins[kind] = add_stand_in(view, event, stand_in_new(kind), kind);
	return unless_recorded(view->stand_ins[kind]);
}

/* The kernel has no named events for 32-bit calls. */
static const struct view_type *named_call(struct perf_view *view, const struct event *event,
					  bool at_exit)
{
	const struct call *call = event->call;
	u32 slot = call->entry->slot;

	if (call->entry->abi != ABI_X86_64 || slot >= SYSCALL_SLOTS || view->call_is_unnamed[slot])
		return NULL;
	if (!view->calls[slot][at_exit]) {
		view->calls[slot][at_exit] = add_stand_in(
			view, event, call_stand_in_new(call->name ?: "", at_exit), STAND_IN_COUNT);
		view->call_is_unnamed[slot] = !view->calls[slot][at_exit];
	}
	return view->calls[slot][at_exit];
}

static const struct perf_type *call_type(struct perf_view *view, const struct event *event,
					 enum perf_form form)
{
	bool at_exit = event->kind == EVENT_CALL_END;

	if (at_exit && !event->call->exit)
		return NULL;

	const struct view_type *named = named_call(view, event, at_exit);

	if ((form == FORM_SHOWN) == (view->raw_calls || !named))
		return stand_in_type(view, event,
				     at_exit ? STAND_IN_CALL_EXIT : STAND_IN_CALL_ENTRY);
	return unless_recorded(named);
}

static enum stand_in stand_in_of(const struct event *event)
{
	switch (event->kind) {
	case EVENT_ATTACH:
		return event->attach.cause == ATTACH_FORKED ? STAND_IN_FORK : STAND_IN_COUNT;
	case EVENT_EXEC:
		return STAND_IN_EXEC;
	case EVENT_EXIT:
		return STAND_IN_EXIT;
	case EVENT_SIGNAL:
		return STAND_IN_SIGNAL;
	case EVENT_SWITCH_OUT:
		return STAND_IN_SWITCH;
	case EVENT_SWITCH_IN:
		return STAND_IN_SWITCH_IN;
	case EVENT_WAKEUP:
		return STAND_IN_WAKING;
	case EVENT_FAULT:
		return event->record->flags & FAULT_MAJOR ? STAND_IN_MAJOR_FAULT
							  : STAND_IN_MINOR_FAULT;
	case EVENT_OPERATION:
		return STAND_IN_OPERATION;
	case EVENT_MARK:
		return mark_kind_of(event) == MARK_COUNTER ? STAND_IN_COUNTER : STAND_IN_MARK;
	case EVENT_SPAN:
		return event->span->state == SPAN_OPEN ? STAND_IN_SPAN_BEGIN : STAND_IN_SPAN;
	case EVENT_LOSS:
		return STAND_IN_LOSS;
	default:
		return STAND_IN_COUNT;
	}
}

/* Every trace has these, but one of a single probe should show only that probe. */
static bool is_shown(const struct trace_info *info, enum stand_in kind)
{
	switch (kind) {
	case STAND_IN_FORK:
	case STAND_IN_EXEC:
	case STAND_IN_EXIT:
		return info->has_scheduling && !info->from_perf;
	case STAND_IN_SIGNAL:
		return info->has_all_calls;
	default:
		return !info->from_perf;
	}
}

const struct perf_type *perf_view_type(struct perf_view *view, const struct event *event,
				       enum perf_form form)
{
	if (event->kind == EVENT_POINT) {
		const struct point_record *record = (const struct point_record *)event->record;

		return form == FORM_SHOWN ? perf_view_point(view, event->definitions, record->point)
					  : NULL;
	}
	if (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_END)
		return call_type(view, event, form);

	if (event->kind == EVENT_WAKEUP && form == FORM_ON_REQUEST)
		return stand_in_type(view, event, STAND_IN_WAKEUP);

	enum stand_in kind = stand_in_of(event);

	if (kind == STAND_IN_COUNT || (view->info.from_perf && kind != STAND_IN_LOSS) ||
	    is_shown(&view->info, kind) != (form == FORM_SHOWN))
		return NULL;
	return stand_in_type(view, event, kind);
}

#define FILL(view, result, ...) fill(view, result, (struct field_content[]){ __VA_ARGS__ })

static void fill(struct perf_view *view, struct perf_event *result,
		 const struct field_content *contents)
{
	result->unknown_fields =
		stand_in_fill(result->hit.point, result->tid, contents, &view->data);
	result->hit.data = (const u8 *)view->data.bytes;
	result->hit.size = view->data.size;
}

static void read_call(struct perf_view *view, struct perf_event *result, bool is_raw)
{
	const struct call *call = result->source->call;
	const struct entry_record *entry = call->entry;
	const u64 *args = entry->args;
	struct field_content number = NUMBER((s32)entry->number);

	result->ip = entry->instruction_pointer;
	if (result->source->kind == EVENT_CALL_END)
		return FILL(view, result, number, NUMBER(call->exit->result));
	result->time = call->start;
	result->cpu = entry->task.head.cpu;
	if (is_raw)
		return FILL(view, result, number, BYTES(args, sizeof(entry->args)));
	FILL(view, result, number, NUMBER(args[0]), NUMBER(args[1]), NUMBER(args[2]),
	     NUMBER(args[3]), NUMBER(args[4]), NUMBER(args[5]));
}

static void read_switch(struct perf_view *view, struct perf_event *result)
{
	const struct schedule_record *record = (const void *)result->source->record;
	u8 flags = record->task.head.flags;
	u64 state = !(flags & SWITCH_BLOCKED)	     ? 0
		    : flags & SWITCH_STOPPED	     ? 4
		    : flags & SWITCH_UNINTERRUPTIBLE ? 2
						     : 1;

	FILL(view, result, COMM(result->comm), NUMBER(result->tid), NUMBER(record->priority),
	     NUMBER(state), COMM(record->peer.comm), NUMBER(record->peer.tid),
	     NUMBER(record->peer_priority));
}

/* The kernel's event happens in the waker. */
static void read_wakeup(struct perf_view *view, struct perf_event *result)
{
	const struct schedule_record *record = (const void *)result->source->record;
	const struct thread *woken = result->source->thread;

	result->pid = record->peer.pid;
	result->tid = record->peer.tid;
	result->comm = record->peer.comm;
	FILL(view, result, COMM(woken->comm), NUMBER(woken->tid), NUMBER(record->priority),
	     NUMBER(record->last_cpu));
}

/* Likewise in the parent, whose name the child still has. */
static void read_fork(struct perf_view *view, struct perf_event *result)
{
	const struct event *event = result->source;

	result->pid = event->attach.parent_pid;
	result->tid = event->attach.parent_tid;
	FILL(view, result, COMM(result->comm), NUMBER(result->tid), COMM(result->comm),
	     NUMBER(event->thread->tid));
}

/* The first string that the running execve was given is the file's name. */
static void read_exec(struct perf_view *view, struct perf_event *result)
{
	const struct call *call = result->source->thread->call;
	const struct exec_record *record = (const void *)result->source->record;
	struct field_content file = UNKNOWN;

	if (call && call->name) {
		struct pieces pieces = pieces_of(&call->entry->task.head, sizeof(*call->entry));
		u64 address = call->entry->args[!strcmp(call->name, "execveat")];
		struct span span = pieces_string(&pieces, address, PATH_MAX);

		if (span.size && !span.bytes[span.size - 1])
			file = BYTES(span.bytes, span.size - 1);
	}
	FILL(view, result, file, NUMBER(result->tid), NUMBER(record->old_tid));
}

static void read_signal(struct perf_view *view, struct perf_event *result)
{
	const struct signal_record *record = result->source->signal.record;
	s32 words[3];

	memcpy(words, record->info, sizeof(words));
	result->ip = record->instruction_pointer;
	FILL(view, result, NUMBER(result->source->signal.number), NUMBER(words[1]),
	     NUMBER(words[2]), UNKNOWN, UNKNOWN);
}

static void read_operation(struct perf_view *view, struct perf_event *result)
{
	const struct call *call = result->source->call;
	const char *name = call->name ?: "";

	FILL(view, result, BYTES(name, strlen(name)),
	     call->exit ? NUMBER(call->exit->result) : UNKNOWN,
	     call->exit ? NUMBER(call->exit->head.time - call->start) : UNKNOWN,
	     NUMBER(call->entry->instruction_pointer));
}

static void read_stand_in(struct perf_view *view, enum stand_in kind, struct perf_event *result)
{
	const struct event *event = result->source;
	const struct mark *mark = &view->mark;

	switch (kind) {
	case STAND_IN_SWITCH:
		return read_switch(view, result);
	case STAND_IN_WAKING:
	case STAND_IN_WAKEUP:
		return read_wakeup(view, result);
	case STAND_IN_FORK:
		return read_fork(view, result);
	case STAND_IN_EXEC:
		return read_exec(view, result);
	case STAND_IN_EXIT:
		return FILL(view, result, COMM(result->comm), NUMBER(result->tid), UNKNOWN);
	case STAND_IN_SIGNAL:
		return read_signal(view, result);
	case STAND_IN_MINOR_FAULT:
	case STAND_IN_MAJOR_FAULT:
		result->ip = ((const struct fault_record *)event->record)->instruction_pointer;
		result->address = ((const struct fault_record *)event->record)->address;
		return;
	case STAND_IN_SWITCH_IN:
		return;
	case STAND_IN_OPERATION:
		return read_operation(view, result);
	case STAND_IN_MARK:
	case STAND_IN_COUNTER:
		mark_read(event, &view->mark);
		return FILL(view, result, BYTES(mark->text, mark->size),
			    BYTES(&mark->value, sizeof(mark->value)));
	case STAND_IN_SPAN_BEGIN:
	case STAND_IN_SPAN:
		return FILL(view, result, BYTES(event->span->name, strlen(event->span->name)),
			    event->span->state == SPAN_ENDED
				    ? NUMBER(event->time - event->span->start)
				    : UNKNOWN);
	case STAND_IN_LOSS:
		return FILL(view, result, NUMBER(event->loss.events + event->loss.results));
	default:
		return read_call(view, result, kind != STAND_IN_COUNT);
	}
}

void perf_view_read(struct perf_view *view, const struct perf_type *type, const struct event *event,
		    struct perf_event *result)
{
	*result = (struct perf_event){
		.type = type,
		.source = event,
		.hit = { type->point, .definitions = event->definitions },
		.comm = event->thread->comm,
		.time = event->time,
		.pid = event->thread->pid,
		.tid = event->thread->tid,
		.cpu = type->lacks_cpu ? CPU_UNKNOWN : event->cpu,
	};
	if (event->kind != EVENT_POINT)
		return read_stand_in(view, container_of(type, struct view_type, type)->stand_in,
				     result);
	point_hit_of(event, &result->hit);
	result->hit.point = type->point;
	result->ip = result->hit.record->instruction_pointer;
}
