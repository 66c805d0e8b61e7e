/* perf's handlers for what is no sample: context_switch, throttle and unthrottle. */
#pragma once

#include "event/event.h"
#include "script/engine.h"

#define NOTICE_ARGUMENT_LIMIT 11

enum notice {
	NOTICE_SWITCH,
	NOTICE_THROTTLE,
	NOTICE_UNTHROTTLE,
	NOTICE_COUNT
};

struct notice_handler {
	const char *name;
	const char *parameters[NOTICE_ARGUMENT_LIMIT];
	size_t count;
	size_t older_count; /* before perf added to them */
};

extern const struct notice_handler notice_handlers[NOTICE_COUNT];

/* Whether it is one of a perf.data, which no other handler gets. */
bool event_is_notice(const struct event *event);

/* Returns NOTICE_COUNT if the event is none. */
enum notice notice_of(const struct event *event,
		      struct script_value arguments[NOTICE_ARGUMENT_LIMIT]);
