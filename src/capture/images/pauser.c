#include "capture/images/pauser.h"

#include <bpf/bpf.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/time_units.h"
#include "capture/clock.h"

#define LEASE (70 * NS_PER_MS)
#define ROUND_US 1000

static void pause_waiting_threads(volatile struct image_control *control, int holds)
{
	struct hold hold;
	u32 key;

	for (const u32 *last = NULL; !bpf_map_get_next_key(holds, last, &key); last = &key) {
		if (bpf_map_lookup_elem(holds, &key, &hold) || !hold.is_waiting)
			continue;
		/* An earlier round may have seized it. */
		ptrace(PTRACE_SEIZE, hold.tid, 0, 0);
		if (ptrace(PTRACE_INTERRUPT, hold.tid, 0, 0))
			control->pause_refused_at = clock_now();
	}
}

/*
 * It never waits for them, so a signal that stops one first is delivered when it ends. It starts
 * with spoor's own table of descriptors, and must not allocate.
 */
static void __attribute__((noreturn)) run_pauser(volatile struct image_control *control, int holds)
{
	struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t timer;

	/* With a copy of a probe's descriptor it might close it last, and wait for the threads. */
	if (close_range(holds + 1, ~0U, CLOSE_RANGE_UNSHARE))
		_exit(1);
	close_other_descriptors(&holds, 1);
	prctl(PR_SET_NAME, "trace-pauser");
	control->pauser = getpid();
	if (timer_create(CLOCK_MONOTONIC, &death, &timer))
		_exit(1);
	for (u64 end; (end = control->pause_wanted_until) > clock_now() &&
		      control->channels[CHANNEL_WATCHER].pending;
	     usleep(ROUND_US)) {
		struct itimerspec deadline = { .it_value = { (time_t)(end / NS_PER_SECOND),
							     (long)(end % NS_PER_SECOND) } };

		timer_settime(timer, TIMER_ABSTIME, &deadline, NULL);
		control->pause_lasts_until = end;
		pause_waiting_threads(control, holds);
	}
	control->pause_lasts_until = 0;
	_exit(0);
}

static bool is_running(struct image_control *control)
{
	if (!control->pauser || !waitpid(control->pauser, NULL, WNOHANG))
		return control->pauser;
	if (control->pause_lasts_until)
		control->channels[CHANNEL_WATCHER].given_up_at = clock_now();
	control->pause_lasts_until = 0;
	control->pauser = 0;
	return false;
}

void pauser_keep_pausing(struct pauser *pauser, u64 now)
{
	struct image_control *control = pauser->control;

	if (!is_running(control)) {
		control->pause_wanted_until = now + LEASE;

		pid_t pid = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);

		if (!pid)
			run_pauser(control, pauser->holds);
		control->pauser = pid > 0 ? pid : 0;
	}
	control->pause_wanted_until = clock_now() + LEASE;
}

void pauser_rest(struct pauser *pauser)
{
	pauser->control->pause_wanted_until = 0;
	is_running(pauser->control);
}

bool pause_has_lapsed(const struct image_control *control, u64 since)
{
	return control->paused_at >= since && clock_now() > control->pause_lasts_until;
}
