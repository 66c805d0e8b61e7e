/* Events as perf would have recorded them, for its text and for its scripts. */
#pragma once

#include "event/point.h"
#include "event/trace_info.h"

#define CPU_UNKNOWN 0xffffffffU

/* Lasts as long as the view. */
struct perf_type {
	u32 index; /* counts from 0 */
	const struct point *point;
	bool is_sample;	  /* of a clock or a counter, so it has no fields and no handler */
	bool is_probe;	  /* one of spoor's own, so its address is not among its point's fields */
	bool has_address; /* of data */
	bool lacks_cpu;	  /* perf did not record it */
	bool lacks_time;
	bool is_idle;	     /* perf added it only to learn of mappings and names */
	bool has_callchains; /* as perf recorded it */
	bool is_recorded;    /* the trace has a real point of this synthetic point's name */
};

/* Valid until the view is asked for another. */
struct perf_event {
	const struct perf_type *type;
	const struct event *source;
	struct point_hit hit; /* without a record, for a synthetic point */
	const char *comm;
	u64 time;
	u64 ip;
	u64 address;
	u32 pid;
	u32 tid;
	u32 cpu;
	u32 unknown_fields; /* a bit for each that a synthetic point cannot fill */
};

/* A system call has two forms, and some events are there only for those who name them. */
enum perf_form {
	FORM_SHOWN,
	FORM_ON_REQUEST
};

struct perf_view;

/* With `raw_calls`, the form of calls that is shown is raw_syscalls, not syscalls. */
struct perf_view *perf_view_new(const struct trace_info *info, bool raw_calls);
void perf_view_free(struct perf_view *view);

/* Returns NULL if the event has no such form. This is cheap. */
const struct perf_type *perf_view_type(struct perf_view *view, const struct event *event,
				       enum perf_form form);

/* Takes the type that the event has just been given. */
void perf_view_read(struct perf_view *view, const struct perf_type *type, const struct event *event,
		    struct perf_event *result);

/* Gives the type of every point that is defined, hit or not, in the order of their ids. */
void perf_view_each_point(struct perf_view *view, const struct definitions *definitions,
			  void (*take)(void *context, const struct perf_type *type), void *context);

static inline u64 perf_event_period(const struct perf_event *event)
{
	return (event->hit.record ? point_hit_period(&event->hit) : 0) ?: 1;
}

static inline u64 perf_event_caller(const struct perf_event *event)
{
	return event->hit.record ? point_hit_key(&event->hit, PIECE_POINT_CALLER) : 0;
}

static inline u64 perf_event_address(const struct perf_event *event)
{
	return event->hit.record ? point_hit_key(&event->hit, PIECE_POINT_ADDRESS) : event->address;
}
