/* Clocks, timers and waiting, with 32-bit and with 64-bit seconds. */
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "support_i386.h"

enum {
	TIMEX_SIZE = 128,
	TIMEX64_SIZE = 208
};

static void use_clocks(void)
{
	CALL(SYS_time, edge_alloc(4));
	FAKED(SYS_stime, LONGS(1500000000));
	FAKED(SYS_gettimeofday, TIME32, LONGS(-60, 1));
	FAKED(SYS_settimeofday, TIME32, NULL);
	FAKED(SYS_clock_gettime, CLOCK_REALTIME, TIME32);
	FAKED(SYS_clock_gettime64, CLOCK_REALTIME, TIME64);
	FAKED(SYS_clock_settime, CLOCK_REALTIME, TIME32);
	FAKED(SYS_clock_settime64, CLOCK_REALTIME, TIME64);
	FAKED(SYS_clock_getres, CLOCK_MONOTONIC, TIME32);
	FAKED(SYS_clock_getres_time64, CLOCK_MONOTONIC, TIME64);
	FAKED(SYS_adjtimex, edge_pattern(TIMEX_SIZE));
	FAKED(SYS_clock_adjtime, CLOCK_REALTIME, edge_pattern(TIMEX_SIZE));
	FAKED(SYS_clock_adjtime64, CLOCK_REALTIME, edge_pattern(TIMEX64_SIZE));
	FAKED(SYS_sched_rr_get_interval, 0, TIME32);
	FAKED(SYS_sched_rr_get_interval_time64, 0, TIME64);
}

static void use_timers(void)
{
	FAKED(SYS_getitimer, ITIMER_REAL, TIMER32);
	FAKED(SYS_setitimer, ITIMER_REAL, TIMER32, TIMER32);
	FAKED(SYS_timer_create, CLOCK_REALTIME,
	      EDGE_NEW(struct sigevent, .sigev_value.sival_int = -2, .sigev_notify = SIGEV_THREAD,
		       .sigev_notify_function = UNREADABLE, .sigev_notify_attributes = UNREADABLE),
	      LONGS(1));
	FAKED(SYS_timer_gettime, 1, TIMER32);
	FAKED(SYS_timer_gettime64, 1, TIMER64);
	FAKED(SYS_timer_settime, 1, TIMER_ABSTIME, TIMER32, TIMER32);
	FAKED(SYS_timer_settime64, 1, TIMER_ABSTIME, TIMER64, TIMER64);
	FAKED(SYS_timerfd_gettime, -1, TIMER32);
	FAKED(SYS_timerfd_gettime64, -1, TIMER64);
	FAKED(SYS_timerfd_settime, -1, 0, TIMER32, TIMER32);
	FAKED(SYS_timerfd_settime64, -1, 0, TIMER64, TIMER64);
}

static void sleep_and_wait(void)
{
	FAKED(SYS_nanosleep, TIME32, TIME32);
	FAKED(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, TIME32, TIME32);
	FAKED(SYS_clock_nanosleep_time64, CLOCK_MONOTONIC, 0, TIME64, TIME64);
	FAKED(SYS_futex, LONGS(0), FUTEX_WAIT, BOGUS, TIME32);
	FAKED(SYS_futex_time64, LONGS(0), FUTEX_WAIT_BITSET, BOGUS, TIME64, 0, -1);
	FAKED(SYS_futex_time64, LONGS(0), FUTEX_CMP_REQUEUE, 1, BOGUS, LONGS(0), 2);
	FAKED(SYS_rt_sigtimedwait, LONGS(1, 2), NULL, TIME32, 8);
	FAKED(SYS_rt_sigtimedwait_time64, LONGS(1, 2), NULL, TIME64, 8);
	FAKED(SYS_epoll_pwait2, -1, NULL, 1, TIME64, LONGS(1, 2), 8);
}

/* A set of descriptors is made of longs, so its size differs too. */
static void wait_for_descriptors(void)
{
	int fd = open("/dev/null", O_RDWR);
	void *request = EDGE_NEW(struct pollfd, .fd = fd, .events = POLLIN);
	void *set = LONGS(1 << fd), *signals = LONGS(1, 2);

	CALL(SYS_select, LONGS(fd + 1, WORD(set), WORD(set), 0, WORD(LONGS(1, 2))));
	CALL(SYS_select, LONGS(0, 0, 0, 0, WORD(LONGS(0, 1))));
	CALL(SYS_select, UNREADABLE);
	CALL(SYS__newselect, fd + 1, set, NULL, NULL, LONGS(1, 2));
	CALL(SYS_pselect6, fd + 1, set, NULL, NULL, LONGS(1, 2), LONGS(WORD(signals), 8));
	CALL(SYS_pselect6_time64, fd + 1, set, NULL, NULL, LONGS(1, 1, 2, 0),
	     LONGS(WORD(signals), 8));
	CALL(SYS_ppoll, request, 1, LONGS(1, 2), signals, 8);
	CALL(SYS_ppoll_time64, request, 1, LONGS(1, 1, 2, 0), signals, 8);
}

int main(void)
{
	use_clocks();
	use_timers();
	sleep_and_wait();
	wait_for_descriptors();
	return 0;
}
