#include "event/schedule.h"

/* The thread turns out to have a CPU. Kernels do not report every switch to a thread. */
static void explain_running(struct schedule *schedule)
{
	if (schedule->state == RUN_WAITING || schedule->state == RUN_BLOCKED)
		schedule->state =
			schedule->is_guessed && !schedule->change_count ? RUN_RUNNING : RUN_UNKNOWN;
}

void schedule_note_running(struct schedule *schedule, const struct record *record)
{
	/* A sleep whose end went unreported has lasted until its call returns. */
	if (schedule->state != RUN_BLOCKED || record->kind != RECORD_CALL_EXIT)
		explain_running(schedule);
	schedule_enter(schedule, RUN_RUNNING, record->time);
}

static void take_switch_out(struct schedule *schedule, const struct record *record)
{
	/* A wake-up can overtake the switch that it undoes. */
	bool blocked = record->flags & SWITCH_BLOCKED && !(record->flags & SWITCH_WAKING);

	if (record->flags & SWITCH_WAKING)
		schedule->sleep_waker = schedule->waker;
	explain_running(schedule);
	schedule_enter(schedule, blocked ? RUN_BLOCKED : RUN_WAITING, record->time);
}

static void take_wakeup(struct schedule *schedule, const struct schedule_record *record)
{
	const struct record *head = &record->task.head;

	schedule->waker = (struct waker){ record->peer, head->flags, head->time };
	if (schedule->state != RUN_BLOCKED)
		return;
	schedule->sleep_waker = schedule->waker;
	schedule_enter(schedule, RUN_WAITING, head->time);
}

static void take_switch_in(struct schedule *schedule, const struct record *record)
{
	schedule->last_wait = schedule->state == RUN_WAITING ? record->time - schedule->since : 0;
	schedule_enter(schedule, RUN_RUNNING, record->time);
}

void schedule_take(struct schedule *schedule, const struct record *record)
{
	if (record->kind == RECORD_SWITCH_OUT)
		take_switch_out(schedule, record);
	else if (record->kind == RECORD_WAKEUP)
		take_wakeup(schedule, (const struct schedule_record *)record);
	else
		take_switch_in(schedule, record);
}

struct run_times schedule_times_earlier(const struct schedule *schedule, u64 then, u64 now)
{
	struct run_times times = schedule_times(schedule, now);
	enum run_state state = schedule->state == RUN_ENDED ? RUN_UNKNOWN : schedule->state;

	for (u32 back = 1; back <= schedule->change_count && now > then; back++) {
		const struct run_change *change =
			&schedule->changes[(schedule->change_count - back) % SCHEDULE_HISTORY];

		if (back > SCHEDULE_HISTORY) {
			state = RUN_UNKNOWN;
			break;
		}
		if (change->time <= then)
			break;
		times.in[state] -= now - change->time;
		now = change->time;
		state = change->left;
	}
	times.in[state] -= now > then ? now - then : 0;
	return times;
}
