#include "output/perf/perf_view.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/mark.h"
#include "event/span.h"
#include "event/tracepoint.h"
#include "output/perf/synthetic_hits.h"

struct view_type {
	struct perf_type type;
	enum synthetic_kind synthetic; /* or SYNTHETIC_COUNT */
	struct point *owned;	       /* a synthetic point's point */
};

struct perf_view {
	struct trace_info info;
	bool raw_calls;
	struct view_type **types;
	size_t type_count;
	struct hash_map points;
	struct view_type *synthetics[SYNTHETIC_COUNT];
	struct view_type *calls[SYSCALL_SLOTS][2];
	bool call_is_unnamed[SYSCALL_SLOTS];
	struct buffer data; /* of the latest synthetic point */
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
		point_free(view->types[i]->owned);
		free(view->types[i]);
	}
	free(view->types);
	hash_map_free(&view->points);
	buffer_free(&view->data);
	free(view);
}

static struct view_type *add_type(struct perf_view *view, const struct point *point,
				  enum synthetic_kind synthetic)
{
	struct view_type *made = allocate(1, sizeof(*made));
	struct perf_event_attr attributes = { 0 };
	bool of_perf = point->attributes_size;

	if (of_perf)
		memcpy(&attributes, point->attributes,
		       MIN(point->attributes_size, sizeof(attributes)));
	made->synthetic = synthetic;
	made->type = (struct perf_type){
		.index = view->type_count,
		.point = point,
		.is_sample = point->kind == POINT_CLOCK,
		.is_probe = point->kind != POINT_CLOCK && point->kind != POINT_TRACEPOINT &&
			    !*point->format,
		.has_address =
			synthetic == SYNTHETIC_MINOR_FAULT || synthetic == SYNTHETIC_MAJOR_FAULT,
		.lacks_cpu = of_perf && !(attributes.sample_type & PERF_SAMPLE_CPU),
		.is_idle = attributes.type == PERF_TYPE_SOFTWARE &&
			   attributes.config == PERF_COUNT_SW_DUMMY,
		.has_callchains = attributes.sample_type & PERF_SAMPLE_CALLCHAIN,
		.lacks_time = of_perf && !(attributes.sample_type & PERF_SAMPLE_TIME),
	};
	APPEND(view->types, view->type_count, made);
	return made;
}

static const struct perf_type *point_type(struct perf_view *view, const struct point *point)
{
	if (!point || point->flags & POINT_IS_NOTICE)
		return NULL;

	struct view_type *known = hash_map_find(&view->points, (uintptr_t)point);

	if (!known)
		hash_map_put(&view->points, (uintptr_t)point,
			     known = add_type(view, point, SYNTHETIC_COUNT));
	return &known->type;
}

void perf_view_each_point(struct perf_view *view, const struct definitions *definitions,
			  void (*take)(void *context, const struct perf_type *type), void *context)
{
	/* Ids are given out in order. The limit is for a damaged file. */
	size_t left = definitions ? definitions->of_kind[DEFINE_POINT].count : 0;

	for (u32 id = 0; left && id <= UINT16_MAX; id++) {
		const struct definition *definition =
			definitions_find(definitions, DEFINE_POINT, id);
		const struct perf_type *type =
			definition ? point_type(view, definition->point) : NULL;

		left -= !!definition;
		if (type)
			take(context, type);
	}
}

static void note_namesake(void *context, const struct perf_type *recorded)
{
	struct perf_type *synthetic = context;

	synthetic->is_recorded |= !strcmp(recorded->point->full_name, synthetic->point->full_name);
}

static struct view_type *add_synthetic(struct perf_view *view, const struct event *event,
				       struct point *point, enum synthetic_kind kind)
{
	if (!point)
		return NULL;

	struct view_type *made = add_type(view, point, kind);

	made->owned = point;
	perf_view_each_point(view, event->definitions, note_namesake, &made->type);
	return made;
}

static const struct perf_type *unless_recorded(const struct view_type *synthetic)
{
	return synthetic && !synthetic->type.is_recorded ? &synthetic->type : NULL;
}

static const struct perf_type *synthetic_type(struct perf_view *view, const struct event *event,
					      enum synthetic_kind kind)
{
	if (!view->synthetics[kind])
		view->synthetics[kind] =
			add_synthetic(view, event, synthetic_point_new(kind), kind);
	return unless_recorded(view->synthetics[kind]);
}

/* The kernel has no named events for 32-bit calls. */
static const struct view_type *named_call(struct perf_view *view, const struct event *event,
					  bool at_exit)
{
	const struct call *call = event->call;
	u32 slot = call->entry->slot;

	if (abi_is_32_bit(call->entry->abi) || slot >= SYSCALL_SLOTS || view->call_is_unnamed[slot])
		return NULL;
	if (!view->calls[slot][at_exit]) {
		view->calls[slot][at_exit] = add_synthetic(
			view, event,
			call_synthetic_point_new(call->name ?: "", call->entry->abi, at_exit),
			SYNTHETIC_COUNT);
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
	const struct entry_record *entry = event->call->entry;
	u32 chosen = view->info.call_forms ? view->info.call_forms[entry->abi][entry->slot] : 0;
	u32 here = chosen >> at_exit * EXIT_FORMS_SHIFT & (CALL_AS_NAMED | CALL_AS_RAW);

	if (chosen && !here)
		return NULL;
	if ((form == FORM_SHOWN) == (view->raw_calls || !named || here == CALL_AS_RAW))
		return synthetic_type(view, event,
				      at_exit ? SYNTHETIC_CALL_EXIT : SYNTHETIC_CALL_ENTRY);
	return unless_recorded(named);
}

static enum synthetic_kind synthetic_of(const struct event *event)
{
	switch (event->kind) {
	case EVENT_ATTACH:
		return event->attach.cause == ATTACH_FORKED ? SYNTHETIC_FORK : SYNTHETIC_COUNT;
	case EVENT_EXEC:
		return SYNTHETIC_EXEC;
	case EVENT_EXIT:
		return SYNTHETIC_EXIT;
	case EVENT_SIGNAL:
		return SYNTHETIC_SIGNAL;
	case EVENT_SWITCH_OUT:
		return SYNTHETIC_SWITCH;
	case EVENT_SWITCH_IN:
		return SYNTHETIC_SWITCH_IN;
	case EVENT_WAKEUP:
		return SYNTHETIC_WAKING;
	case EVENT_FAULT:
		return event->record->flags & FAULT_MAJOR ? SYNTHETIC_MAJOR_FAULT
							  : SYNTHETIC_MINOR_FAULT;
	case EVENT_OPERATION:
		return SYNTHETIC_OPERATION;
	case EVENT_MARK:
		return mark_kind_of(event) == MARK_COUNTER ? SYNTHETIC_COUNTER : SYNTHETIC_MARK;
	case EVENT_SPAN:
		return event->span->state == SPAN_OPEN ? SYNTHETIC_SPAN_BEGIN : SYNTHETIC_SPAN;
	case EVENT_LOSS:
		return SYNTHETIC_LOSS;
	default:
		return SYNTHETIC_COUNT;
	}
}

/* Every trace has these, but one of a single probe should show only that probe. */
static bool is_shown(const struct trace_info *info, enum synthetic_kind kind)
{
	switch (kind) {
	case SYNTHETIC_FORK:
	case SYNTHETIC_EXEC:
	case SYNTHETIC_EXIT:
		return info->has_scheduling && !info->from_perf && !info->hides_lifecycle_events;
	case SYNTHETIC_SIGNAL:
		return info->has_all_calls && !info->hides_signals;
	default:
		return !info->from_perf;
	}
}

const struct perf_type *perf_view_type(struct perf_view *view, const struct event *event,
				       enum perf_form form)
{
	if (event->kind == EVENT_POINT)
		return form == FORM_SHOWN ? point_type(view, event->point) : NULL;
	if (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_END)
		return call_type(view, event, form);

	if (event->kind == EVENT_WAKEUP && form == FORM_ON_REQUEST)
		return synthetic_type(view, event, SYNTHETIC_WAKEUP);

	enum synthetic_kind kind = synthetic_of(event);

	if (kind == SYNTHETIC_COUNT || (view->info.from_perf && kind != SYNTHETIC_LOSS) ||
	    is_shown(&view->info, kind) != (form == FORM_SHOWN))
		return NULL;
	return synthetic_type(view, event, kind);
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
		.cpu = type->lacks_cpu || event->cpu == UNKNOWN_CPU ? CPU_UNKNOWN : event->cpu,
	};
	if (event->kind == EVENT_POINT) {
		point_hit_of(event, &result->hit);
		result->ip = result->hit.record->instruction_pointer;
		return;
	}

	const struct view_type *known = container_of(type, struct view_type, type);

	if (!known->owned->is_compiled)
		tracepoint_compile(known->owned);
	read_synthetic(&view->data, known->synthetic, result);
}
