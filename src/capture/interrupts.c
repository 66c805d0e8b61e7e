#include "capture/interrupts.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/time_units.h"

/* For a signal to reach the rest of a process group. */
#define SIGNAL_SPREAD (20 * NS_PER_MS)
/* Closer signals are one, sent to a process and to its group. */
#define REPEAT_GAP (300 * NS_PER_MS)
#define GRACE_PERIOD NS_PER_SECOND

void interrupts_read(struct interrupts *interrupts, int signalfd, bool not_from_terminal, u64 now)
{
	struct signalfd_siginfo signal;

	if (read(signalfd, &signal, sizeof(signal)) != sizeof(signal))
		return;
	if (not_from_terminal && signal.ssi_code == SI_KERNEL && signal.ssi_signo != SIGHUP)
		return;
	if (interrupts->signal)
		interrupts->insisted |= now - interrupts->first_time > REPEAT_GAP;
	else
		interrupts->first_time = now;
	interrupts->signal = (int)signal.ssi_signo;
}

void interrupts_pass_on(struct interrupts *interrupts, pid_t command, u64 received, u64 now)
{
	if (interrupts->passed_on || now - interrupts->first_time < SIGNAL_SPREAD)
		return;
	interrupts->passed_on = true;
	if (!(received >> (interrupts->signal - 1) & 1))
		kill(command, interrupts->signal);
}

bool interrupts_are_due(const struct interrupts *interrupts, u64 now)
{
	return interrupts->insisted || now - interrupts->first_time >= GRACE_PERIOD;
}
