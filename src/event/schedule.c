#include "event/schedule.h"

#include "base/text.h"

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

bool peer_is_idle(const struct peer *peer)
{
	return !peer->tid && starts_with(peer->comm, "swapper");
}

enum waker_context waker_context(const struct waker *waker)
{
	if (waker->flags & WAKEUP_INTERRUPT || peer_is_idle(&waker->peer))
		return WAKER_INTERRUPT;
	if (waker->flags & WAKEUP_CONTEXT_UNKNOWN)
		return WAKER_UNKNOWN;
	return waker->flags & WAKEUP_SOFTIRQ ? WAKER_SOFTIRQ : WAKER_THREAD;
}

const char *switch_reason(const struct record *record)
{
	if (!(record->flags & SWITCH_BLOCKED))
		return "preempted";
	if (record->flags & SWITCH_STOPPED)
		return "stopped";
	return record->flags & SWITCH_UNINTERRUPTIBLE ? "uninterruptible" : "sleeping";
}

void write_peer(struct writer *out, const struct peer *peer)
{
	write_unsigned_field(out, "pid", peer->pid);
	write_unsigned_field(out, "tid", peer->tid);
	write_text_field(out, "comm", peer->comm, COMM_SIZE, STRING_LABEL);
}

void write_waker(struct writer *out, const struct waker *waker)
{
	static const char *const contexts[] = { "thread", "softirq", "interrupt", "unknown" };

	write_field(out, "waker");
	write_begin(out, GROUP_STRUCT);
	write_word_field(out, "context", contexts[waker_context(waker)]);
	if (waker_context(waker) != WAKER_INTERRUPT)
		write_peer(out, &waker->peer);
	write_end(out);
}
