#include "script/notices.h"

#include "event/point.h"
#include "script/values.h"

#define THROTTLE_PARAMETERS { "time", "id", "stream_id", "cpu", "pid", "tid" }, 6, 6

const struct notice_handler notice_handlers[NOTICE_COUNT] = {
	[NOTICE_SWITCH] = { "context_switch",
			    { "time", "cpu", "pid", "tid", "other_pid", "other_tid", "machine_pid",
			      "out", "preempted", "guest_pid", "guest_cpu" },
			    11,
			    9 },
	[NOTICE_THROTTLE] = { "throttle", THROTTLE_PARAMETERS },
	[NOTICE_UNTHROTTLE] = { "unthrottle", THROTTLE_PARAMETERS },
};

struct switch_facts {
	s64 other_pid;
	s64 other_tid;
	s64 out;
	s64 preempted;
};

static void put_origin(const struct event *event, struct script_value *arguments)
{
	arguments[0] = signed_value(event->cpu == UNKNOWN_CPU ? -1 : (s32)event->cpu);
	arguments[1] = signed_value((s32)event->thread->pid);
	arguments[2] = signed_value((s32)event->thread->tid);
}

static enum notice put_switch(const struct event *event, struct switch_facts facts,
			      struct script_value *arguments)
{
	arguments[0] = unsigned_value(event->time);
	put_origin(event, arguments + 1);
	arguments[4] = signed_value(facts.other_pid);
	arguments[5] = signed_value(facts.other_tid);
	arguments[6] = arguments[10] = signed_value(-1);
	arguments[7] = (struct script_value){ SCRIPT_BOOLEAN, .number = facts.out };
	arguments[8] = (struct script_value){ SCRIPT_BOOLEAN, .number = facts.preempted };
	arguments[9] = signed_value(0);
	return NOTICE_SWITCH;
}

bool event_is_notice(const struct event *event)
{
	return event->kind == EVENT_POINT && event->point && event->point->flags & POINT_IS_NOTICE;
}

static enum notice put_recorded(const struct event *event, struct script_value *arguments)
{
	struct point_hit hit;
	s64 values[4];

	if (!event_is_notice(event) || !point_hit_of(event, &hit) || hit.size < sizeof(values))
		return NOTICE_COUNT;
	memcpy(values, hit.data, sizeof(values));
	if (!strcmp(hit.point->name, notice_handlers[NOTICE_SWITCH].name))
		return put_switch(
			event, (struct switch_facts){ values[0], values[1], values[2], values[3] },
			arguments);
	for (int i = 0; i < 3; i++)
		arguments[i] = unsigned_value(values[i]);
	put_origin(event, arguments + 3);
	return strcmp(hit.point->name, notice_handlers[NOTICE_THROTTLE].name) != 0
		       ? NOTICE_UNTHROTTLE
		       : NOTICE_THROTTLE;
}

enum notice notice_of(const struct event *event,
		      struct script_value arguments[NOTICE_ARGUMENT_LIMIT])
{
	const struct schedule_record *record = (const void *)event->record;

	switch (event->kind) {
	case EVENT_POINT:
		return put_recorded(event, arguments);
	case EVENT_SWITCH_IN:
		return put_switch(event, (struct switch_facts){ -1, -1 }, arguments);
	case EVENT_SWITCH_OUT:
		return put_switch(
			event,
			(struct switch_facts){ record->peer.pid, record->peer.tid, true,
					       !(record->task.head.flags & SWITCH_BLOCKED) },
			arguments);
	default:
		return NOTICE_COUNT;
	}
}
