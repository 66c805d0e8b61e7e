/* How a thread's time divides, as its switches and wake-ups tell. */
#pragma once

#include "abi/schedule.h"
#include "event/writer.h"

enum run_state {
	RUN_UNKNOWN, /* scheduling is not recorded, or some of it was lost */
	RUN_RUNNING,
	RUN_WAITING, /* for a CPU */
	RUN_BLOCKED,
	RUN_STATE_COUNT,
	RUN_ENDED = RUN_STATE_COUNT,
};

struct run_times {
	u64 in[RUN_STATE_COUNT];
};

struct waker {
	struct peer peer;
	u8 flags; /* enum wakeup_flags */
	u64 time; /* 0 if there has been none */
};

#define SCHEDULE_HISTORY 16

struct run_change {
	u64 time;
	enum run_state left;
};

struct schedule {
	enum run_state state;
	u64 since;
	u64 last_wait;		  /* for a CPU, if a switch to the thread ended it; else 0 */
	struct run_times times;	  /* up to `since` */
	struct waker waker;	  /* the latest, which may have found the thread awake */
	struct waker sleep_waker; /* the latest that ended a sleep */
	struct run_change changes[SCHEDULE_HISTORY]; /* a ring */
	u32 change_count;
	bool is_guessed; /* the first state is from /proc, which does not tell who has a CPU */
};

static inline struct run_times schedule_times(const struct schedule *schedule, u64 now)
{
	u64 latest = now > schedule->since ? now - schedule->since : 0;
	struct run_times times;

#pragma GCC unroll 4
	for (enum run_state state = 0; state < RUN_STATE_COUNT; state++)
		times.in[state] =
			schedule->times.in[state] + (state == schedule->state ? latest : 0);
	return times;
}

static inline void schedule_enter(struct schedule *schedule, enum run_state state, u64 now)
{
	if (schedule->state == RUN_ENDED)
		return;
	schedule->times = schedule_times(schedule, now);
	schedule->changes[schedule->change_count++ % SCHEDULE_HISTORY] =
		(struct run_change){ now, schedule->state };
	schedule->state = state;
	schedule->since = now;
}

/* The times as they were at `then`. What lies before its last few changes counts as unknown. */
struct run_times schedule_times_earlier(const struct schedule *schedule, u64 then, u64 now);

/* For a record that only a running thread can make. */
void schedule_note_running(struct schedule *schedule, const struct record *record);

/* Takes a switch or a wake-up. */
void schedule_take(struct schedule *schedule, const struct record *record);

static inline struct run_times run_times_between(struct run_times earlier, struct run_times later)
{
	for (int i = 0; i < RUN_STATE_COUNT; i++)
		later.in[i] -= earlier.in[i];
	return later;
}

static inline bool run_times_left_cpu(const struct run_times *times)
{
	return times->in[RUN_BLOCKED] || times->in[RUN_WAITING];
}

bool peer_is_idle(const struct peer *peer);

enum waker_context {
	WAKER_THREAD,
	WAKER_SOFTIRQ,
	WAKER_INTERRUPT, /* so its peer means nothing */
	WAKER_UNKNOWN,	 /* the peer, or an interrupt in it */
};

enum waker_context waker_context(const struct waker *waker);

/* Why a thread left its CPU, such as "preempted" or "sleeping". */
const char *switch_reason(const struct record *record);

/* The fields "pid", "tid" and "comm"; and the field "waker". */
void write_peer(struct writer *out, const struct peer *peer);
void write_waker(struct writer *out, const struct waker *waker);
