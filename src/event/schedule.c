#include "event/schedule.h"

static void take_switch_out(struct schedule *schedule, const struct record *record)
{
	/* A wake-up can overtake the switch that it undoes. */
	bool blocked = record->flags & SWITCH_BLOCKED && !(record->flags & SWITCH_WAKING);

	/* A thread that was found runnable may have had a CPU all along. */
	if (schedule->state == RUN_WAITING)
		schedule->state = RUN_RUNNING;
	schedule_enter(schedule, blocked ? RUN_BLOCKED : RUN_WAITING, record->time);
}

static void take_wakeup(struct schedule *schedule, const struct schedule_record *record)
{
	const struct record *head = &record->task.head;

	schedule->waker = (struct waker){ record->peer, head->flags, head->time };
	if (schedule->state == RUN_BLOCKED)
		schedule_enter(schedule, RUN_WAITING, head->time);
}

void schedule_take(struct schedule *schedule, const struct record *record)
{
	if (record->kind == RECORD_SWITCH_OUT)
		take_switch_out(schedule, record);
	else if (record->kind == RECORD_WAKEUP)
		take_wakeup(schedule, (const struct schedule_record *)record);
	else
		schedule_enter(schedule, RUN_RUNNING, record->time);
}
