/* Clocks, sleeps and timers. */
#include <signal.h>
#include <sys/time.h>
#include <sys/timex.h>
#include <time.h>

#include "support.h"

#define MILLISECONDS(count) EDGE_NEW(struct timespec, 0, (count)*1000000L)

static void handle(int number)
{
	(void)number;
}

static void read_clocks(void *room)
{
	for (int clock = -9; clock < 24; clock++) {
		CALL(SYS_clock_gettime, DIRTY(clock), room);
		CALL(SYS_clock_getres, clock, NULL);
	}
	CALL(SYS_time, NULL);
	CALL(SYS_time, room);
	CALL(SYS_time, UNREADABLE);
	CALL(SYS_gettimeofday, room, edge_alloc(sizeof(struct timezone)));
	CALL(SYS_adjtimex, edge_alloc(sizeof(struct timex)));
	CALL(SYS_clock_adjtime, CLOCK_REALTIME, edge_alloc(sizeof(struct timex)));
	CALL(SYS_adjtimex, NULL);
}

static void set_clocks(void)
{
	struct timex *timex = memset(edge_alloc(sizeof(*timex)), 0xff, sizeof(*timex));

	FAKE_CALLS(SYS_settimeofday, SYS_clock_settime, SYS_adjtimex, SYS_clock_adjtime);
	CALL(SYS_settimeofday, timex, timex);
	CALL(SYS_settimeofday, NULL, UNREADABLE);
	CALL(SYS_clock_settime, CLOCK_TAI, timex);
	CALL(SYS_clock_adjtime, -1, timex);
	for (int bit = 0; bit < 17; bit++) {
		timex->modes = timex->status = 1 << bit;
		CALL(SYS_adjtimex, timex);
		timex->modes |= ADJ_OFFSET_SINGLESHOT;
		CALL(SYS_adjtimex, timex);
	}
}

/* The timer repeats, so a signal that comes too early does not leave a call asleep. */
static void sleep_with_interruptions(void *room)
{
	struct itimerval often = { { 0, 20000 }, { 0, 20000 } }, never = {};
	struct timespec *forever = EDGE_NEW(struct timespec, .tv_sec = 1L << 40);

	CALL(SYS_nanosleep, MILLISECONDS(0), room);
	CALL(SYS_nanosleep, EDGE_NEW(struct timespec, -1, -1), room);
	CALL(SYS_clock_nanosleep, -1, -1, UNREADABLE, NULL);
	signal(SIGALRM, handle);
	CALL(SYS_setitimer, ITIMER_REAL, &often, room);
	CALL(SYS_nanosleep, forever, room);
	CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, forever, room);
	CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, forever, room);
	CALL(SYS_pause);

	/* A tracee is woken even by an ignored signal, and then resumes its sleep. */
	signal(SIGALRM, SIG_IGN);
	CALL(SYS_nanosleep, MILLISECONDS(50), room);
	CALL(SYS_setitimer, ITIMER_REAL, &never, NULL);
	for (int which = 0; which < 4; which++)
		CALL(SYS_getitimer, DIRTY(which), room);
	CALL(SYS_alarm, -1);
	CALL(SYS_alarm, DIRTY(0));
}

static void use_timers(void *room)
{
	struct itimerspec *period = EDGE_NEW(struct itimerspec, { 100, 1 }, { 200, 2 });
	int *timer = edge_alloc(sizeof(*timer));
	long fd = CALL(SYS_timerfd_create, CLOCK_MONOTONIC, 0);

	CALL(SYS_timerfd_create, -1, -1);
	CALL(SYS_timerfd_settime, fd, 0, period, room);
	CALL(SYS_timerfd_settime, fd, -1, period, room);
	CALL(SYS_timerfd_gettime, fd, room);
	CALL(SYS_timer_create, CLOCK_MONOTONIC, NULL, timer);
	CALL(SYS_timer_settime, *timer, 0, period, room);
	CALL(SYS_timer_settime, -1, -1, UNREADABLE, room);
	CALL(SYS_timer_gettime, *timer, room);
	CALL(SYS_timer_getoverrun, *timer);
	CALL(SYS_timer_delete, DIRTY(*timer));
	FAKE_CALLS(SYS_timer_create);
	for (long notify = -1; notify < 6; notify++) {
		long event[] = { notify, (long)((uint64_t)notify << 32 | SIGHUP), 7, 8 };

		CALL(SYS_timer_create, CLOCK_REALTIME, EDGE_COPY(event), timer);
		CALL(SYS_timer_create, CLOCK_REALTIME, edge_copy(event, 24), NULL);
	}
}

int main(void)
{
	void *room = edge_alloc(256);

	read_clocks(room);
	set_clocks();
	sleep_with_interruptions(room);
	use_timers(room);
	return 0;
}
