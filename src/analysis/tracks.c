#include "analysis/tracks.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/fields.h"
#include "event/mark.h"
#include "event/span.h"

#define OPEN_SPAN_LIMIT 1024

struct begun_span {
	const struct marked_span *span;
	bool within_call;
};

struct thread_track {
	struct track track;
	bool live;

	/* Its states have been put up to this time, when they added up to these. */
	u64 since;
	struct run_times times;

	const struct thread_track *waker; /* until the thread runs */
	bool is_waker_unsure; /* in an interrupt, it may only have happened to have the CPU */
	u64 woken_at;

	struct begun_span *spans;
	size_t span_count;
};

static struct thread_track *add_track(struct tracks *tracks, const struct thread *thread)
{
	struct thread_track *track = allocate(1, sizeof(*track));

	track->track = (struct track){ tracks->count, thread->pid, thread->tid };
	memcpy(track->track.comm, thread->comm, COMM_SIZE);
	APPEND(tracks->all, tracks->count, track);
	hash_map_put(&tracks->by_serial, thread->serial, track);
	hash_map_put(&tracks->by_tid, thread->tid, track);
	return track;
}

/* An operation can outlive its thread, which has no serial number then. */
static struct thread_track *track_of(struct tracks *tracks, const struct thread *thread)
{
	struct thread_track *track = thread->serial
					     ? hash_map_find(&tracks->by_serial, thread->serial)
					     : hash_map_find(&tracks->by_tid, thread->tid);

	return track ?: add_track(tracks, thread);
}

/* If a filter has hidden a switch, the order of the states is unknown, and none is put. */
static void put_state(struct tracks *tracks, struct thread_track *track, const struct event *event,
		      u64 until)
{
	static const char *const names[] = { "unknown", "running", "waiting for a CPU", "blocked" };
	struct run_times times = schedule_times(&event->thread->schedule, until);
	struct run_times passed = run_times_between(track->times, times);

	if (!tracks->has_scheduling || !track->live || until <= track->since)
		return;
	for (enum run_state state = 0; state < RUN_STATE_COUNT; state++) {
		if (passed.in[state] == until - track->since)
			tracks->put(tracks,
				    &(struct item){ ITEM_STATE, &track->track, track->since, until,
						    names[state], event, .state = state });
	}
	track->since = until;
	track->times = times;
}

static void take_wakeup(struct tracks *tracks, struct thread_track *track,
			const struct event *event)
{
	const struct schedule *schedule = &event->thread->schedule;
	const struct waker *waker = &schedule->waker;

	if (schedule->since != event->time || waker->flags & WAKEUP_INTERRUPT || !waker->peer.tid)
		return;
	track->waker = hash_map_find(&tracks->by_tid, waker->peer.tid);
	track->is_waker_unsure = waker->flags & (WAKEUP_SOFTIRQ | WAKEUP_CONTEXT_UNKNOWN);
	track->woken_at = event->time;

	/* A thread wakes whoever waits for it just after its recorded end. */
	if (track->waker && !track->waker->live)
		track->woken_at = MIN(track->woken_at, track->waker->since - 1);
}

static void put_wakeup(struct tracks *tracks, struct thread_track *track, const struct event *event)
{
	const char *name = track->is_waker_unsure ? "wake-up, perhaps by an interrupt" : "wake-up";

	if (track->waker && track->waker != track && track->waker->since)
		tracks->put(tracks, &(struct item){ ITEM_WAKEUP, &track->track, track->woken_at,
						    event->time, name, event,
						    .waker = &track->waker->track });
	track->waker = NULL;
}

static bool is_within_call(const struct event *event)
{
	return event->thread->call && event->thread->call->start != event->time;
}

static void forget_span(struct thread_track *track, size_t index)
{
	memmove(track->spans + index, track->spans + index + 1,
		(--track->span_count - index) * sizeof(*track->spans));
}

static void begin_span(struct thread_track *track, const struct event *event)
{
	if (track->span_count == OPEN_SPAN_LIMIT)
		forget_span(track, 0);
	APPEND(track->spans, track->span_count,
	       ((struct begun_span){ event->span, is_within_call(event) }));
}

static enum nesting end_span(struct thread_track *track, const struct event *event)
{
	for (size_t i = track->span_count; i--;) {
		struct begun_span begun = track->spans[i];

		if (begun.span != event->span)
			continue;
		forget_span(track, i);
		if (i < track->span_count)
			return NESTS_NOWHERE;
		return begun.within_call || is_within_call(event) ? NESTS_WITH_SPANS
								  : NESTS_WITH_CALLS;
	}
	return NESTS_NOWHERE;
}

static void put_event(struct tracks *tracks, struct thread_track *track, const struct event *event,
		      enum item_kind kind)
{
	u64 end = event_times(event).end, start = end - event_duration(event);
	struct item item = { kind, &track->track, start, end, event_title(event), event };
	struct mark mark;

	if (kind == ITEM_SPAN) {
		item.nesting = end_span(track, event);
	} else if (kind == ITEM_OPERATION) {
		item.nesting = NESTS_NOWHERE;
	} else if (event->kind == EVENT_MARK) {
		mark_read(event, &mark);
		item.kind = mark.kind == MARK_COUNTER ? ITEM_COUNTER : ITEM_INSTANT;
		item.name = mark.text;
		item.mark = &mark;
	}
	tracks->put(tracks, &item);
}

static void end_track(struct tracks *tracks, struct thread_track *track, const struct event *event)
{
	if (event->thread->schedule.state != RUN_ENDED)
		put_state(tracks, track, event, event->time);
	if (event->kind == EVENT_EXIT)
		put_event(tracks, track, event, ITEM_INSTANT);
	memcpy(track->track.comm, event->thread->comm, COMM_SIZE);
	track->live = false;
}

void tracks_take(struct tracks *tracks, const struct event *event)
{
	struct thread_track *track = track_of(tracks, event->thread);

	if (event->thread->schedule.since > track->since)
		put_state(tracks, track, event, event->thread->schedule.since);
	switch (event->kind) {
	case EVENT_ATTACH:
		track->live = true;
		track->since = event->time;
		track->times = schedule_times(&event->thread->schedule, event->time);
		return;
	case EVENT_EXIT:
	case EVENT_DETACH:
	case EVENT_SUPERSEDED:
	case EVENT_VANISH:
		return end_track(tracks, track, event);
	case EVENT_EXEC:
		return hash_map_put(&tracks->by_tid, event->thread->tid, track);
	case EVENT_WAKEUP:
		return take_wakeup(tracks, track, event);
	case EVENT_SWITCH_IN:
		return put_wakeup(tracks, track, event);
	case EVENT_CALL_END:
		return put_event(tracks, track, event, ITEM_CALL);
	case EVENT_OPERATION:
		return put_event(tracks, track, event, ITEM_OPERATION);
	case EVENT_FAULT:
		return put_event(tracks, track, event, ITEM_FAULT);
	case EVENT_SPAN:
		if (event->span->state == SPAN_OPEN)
			return begin_span(track, event);
		return event_category(event) ? put_event(tracks, track, event, ITEM_SPAN) : (void)0;
	default:
		if (event_category(event))
			put_event(tracks, track, event, ITEM_INSTANT);
	}
}

void tracks_finish(struct tracks *tracks)
{
	for (size_t i = 0; i < tracks->count; i++) {
		tracks->name(tracks, &tracks->all[i]->track);
		free(tracks->all[i]->spans);
		free(tracks->all[i]);
	}
	free(tracks->all);
	hash_map_free(&tracks->by_serial);
	hash_map_free(&tracks->by_tid);
}
