/*
 * What any event is called, when it was, and what its fields are. JSON, the exports, filters and
 * scripts all ask here, so they need not know the kinds. docs/json.md lists the fields.
 */
#pragma once

#include "event/event.h"

struct event_times {
	u64 start;
	u64 end;
	bool is_timed; /* else it is a moment, or its true end was not seen */
};

typedef void field_function(const struct event *event, struct writer *out);

/* Describes a kind of event. Any member may be left out. */
struct event_type {
	const char *kind;     /* as in JSON */
	bool changes_state;   /* views draw the thread's state, and not the event */
	bool began_at_record; /* so its name, id and CPU are those that the thread had then */

	/* In place of `kind`. For NULL, only text shows this event. */
	const char *(*kind_of)(const struct event *event);
	const char *(*name)(const struct event *event);
	const char *(*title)(const struct event *event); /* if the name does not say enough */
	bool (*name_is_cut)(const struct event *event);
	struct event_times (*times)(const struct event *event);

	field_function *head;	   /* follows the name */
	field_function *arguments; /* its own, which "args" holds */
	field_function *outcome;   /* what any view of it needs beside those, such as "ret" */
	field_function *details;   /* the rest; by default write_event_duration() */
};

extern const struct event_type *const event_types[];

static inline const struct event_type *event_type(const struct event *event)
{
	return event_types[event->kind];
}

/* Whether it only frames a thread's life or a call. */
static inline bool event_is_framing(const struct event *event)
{
	return !event_type(event)->kind && !event_type(event)->kind_of;
}

/* The field "kind"; NULL if the event has no fields. */
const char *event_kind_name(const struct event *event);

/* The same, but NULL also for a change of state: for views that draw or count events. */
const char *event_category(const struct event *event);

/* The field "name", which may be any bytes; or NULL. */
const char *event_name(const struct event *event);

/* A label for people: mostly its name, or else its kind. */
const char *event_title(const struct event *event);

static inline struct event_times event_times(const struct event *event)
{
	const struct event_type *type = event_type(event);

	return type->times ? type->times(event) : (struct event_times){ event->time, event->time };
}

static inline u64 event_start(const struct event *event)
{
	return event_times(event).start;
}

/* As far as it is known to have lasted. */
static inline u64 event_duration(const struct event *event)
{
	struct event_times times = event_times(event);

	return times.start < times.end ? times.end - times.start : 0;
}

struct event_origin {
	const char *comm; /* of up to COMM_SIZE bytes */
	u32 tid;
	u32 cpu;
};

/* The thread as it was at the event's start. */
struct event_origin event_origin(const struct event *event);

enum event_parts {
	PART_HEAD = 1,	    /* from "time" to "name" */
	PART_ARGUMENTS = 2, /* within "args" */
	PART_OUTCOME = 4,
	PART_DETAILS = 8,
	PART_ALL = 15,
};

/* Writes them as members of a struct that is open. The backtrace is apart: see event/stack.h. */
void event_write(const struct event *event, enum event_parts parts, struct writer *out);

/* The field "duration", if the event is timed; or else "elapsed", if it was seen to last. */
field_function write_event_duration;
