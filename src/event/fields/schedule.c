/* Switches and wake-ups. To users they are tracepoints. */
#include "event/fields.h"

static const char *name_of(const struct event *event)
{
	return event->kind == EVENT_WAKEUP	 ? "sched:wakeup"
	       : event->kind == EVENT_SWITCH_OUT ? "sched:switch_out"
						 : "sched:switch_in";
}

static void write_switch_out(const struct event *event, struct writer *out)
{
	write_word_field(out, "state", switch_reason(event->record));
	write_field(out, "next");
	write_begin(out, GROUP_STRUCT);
	write_peer(out, &((const struct schedule_record *)event->record)->peer);
	write_end(out);
}

static void write_switch_in(const struct event *event, struct writer *out)
{
	if (event->thread->schedule.last_wait)
		write_unsigned_field(out, "waited", event->thread->schedule.last_wait);
}

static void write_wakeup(const struct event *event, struct writer *out)
{
	write_waker(out, &event->thread->schedule.waker);
}

const struct event_type switch_out_type = { "tracepoint", .changes_state = true, .name = name_of,
					    .arguments = write_switch_out };
const struct event_type switch_in_type = { "tracepoint", .changes_state = true, .name = name_of,
					   .arguments = write_switch_in };
const struct event_type wakeup_type = { "tracepoint", .changes_state = true, .name = name_of,
					.arguments = write_wakeup };
