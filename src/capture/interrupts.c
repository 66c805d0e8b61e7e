#include "capture/interrupts.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/time_units.h"

/* For a signal to reach the rest of a process group. */
#define SIGNAL_SPREAD (20 * NS_PER_MS)
/* Closer signals are one, sent to a process and to its group. */
#define REPEAT_GAP (300 * NS_PER_MS)
/* It leaves time to end, or to say what is left, within a second. */
#define GRACE_PERIOD (750 * NS_PER_MS)
/* A command that ends this soon after Ctrl-C has ended of it. */
#define CLEAN_UP_TIME (10 * NS_PER_SECOND)

static bool is_left(const struct signalfd_siginfo *signal, enum interrupts_left left, pid_t command)
{
	if (left == LEAVES_NONE)
		return false;
	if (signal->ssi_code == SI_KERNEL)
		return signal->ssi_signo != SIGHUP;
	return left == LEAVES_ALL || signal->ssi_pid == (u32)command;
}

bool interrupts_read(struct interrupts *interrupts, int signalfd, enum interrupts_left left,
		     pid_t command, u64 now)
{
	struct signalfd_siginfo signal;

	if (read(signalfd, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	if (is_left(&signal, left, command)) {
		interrupts->passed_over_time = now;
		return false;
	}
	if (interrupts->signal)
		interrupts->insisted |= now - interrupts->first_time > REPEAT_GAP;
	else
		interrupts->first_time = now;
	interrupts->signal = (int)signal.ssi_signo;
	return true;
}

bool interrupts_have_spread(const struct interrupts *interrupts, u64 now)
{
	return now - interrupts->first_time >= SIGNAL_SPREAD;
}

void interrupts_pass_on(struct interrupts *interrupts, pid_t command, u64 received, u64 now)
{
	if (interrupts->passed_on || !interrupts_have_spread(interrupts, now))
		return;
	interrupts->passed_on = true;
	if (!(received >> (interrupts->signal - 1) & 1))
		kill(command, interrupts->signal);
}

bool interrupts_are_due(const struct interrupts *interrupts, u64 now)
{
	return interrupts->insisted || now - interrupts->first_time >= GRACE_PERIOD;
}

u64 interrupts_asked_time(const struct interrupts *interrupts, u64 now)
{
	if (interrupts->signal)
		return interrupts->first_time;
	return now - interrupts->passed_over_time < CLEAN_UP_TIME ? interrupts->passed_over_time
								  : 0;
}
