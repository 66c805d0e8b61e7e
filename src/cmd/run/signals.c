#include "cmd/run/signals.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program_name.h"

static enum interrupt_response choose_response(const struct run_plan *plan)
{
	if (plan->interruptible == INTERRUPT_ANYWHERE || plan->target.command.daemon)
		return RESPONSE_DETACH;
	if (plan->interruptible == INTERRUPT_WAITING)
		return RESPONSE_DETACH_AND_PASS_ON;
	return plan->output.path && runs_as_strace() ? RESPONSE_NONE : RESPONSE_SEE_IT_END;
}

/* SIGHUP is ignored under nohup. A shell's & ignores SIGINT too, but scripts stop with it. */
static bool stays_ignored(int number, enum interruptible interruptible)
{
	struct sigaction inherited;

	sigaction(number, NULL, &inherited);
	return inherited.sa_handler == SIG_IGN &&
	       (interruptible == INTERRUPT_ANYWHERE ||
		(interruptible == INTERRUPT_DEFAULT && (number == SIGHUP || number == SIGPIPE)));
}

sigset_t choose_signals(const struct run_plan *plan, struct capture_options *capture)
{
	/* The SIGPIPE of a write goes to the thread that wrote, which reads no signals. */
	static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	sigemptyset(&capture->interrupts);
	capture->interrupt_response = choose_response(plan);
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++) {
		if (sigismember(&blocked, interrupts[i]) ||
		    stays_ignored(interrupts[i], plan->interruptible))
			continue;
		sigaddset(&blocked, interrupts[i]);
		if (plan->interruptible < INTERRUPT_NEVER)
			sigaddset(&capture->interrupts, interrupts[i]);
	}
	if (plan->interruptible == INTERRUPT_NOR_SUSPEND)
		sigaddset(&blocked, SIGTSTP);
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	signal(SIGCHLD, SIG_DFL);
	return blocked;
}

/* glibc's functions refuse the two signals that it keeps for itself. */
int die_of(int number)
{
	const unsigned long default_action[4] = { 0 };
	u64 only = 1ULL << (number - 1);

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(only));
	syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &only, NULL, sizeof(only));
	kill(getpid(), number);
	return 128 + number;
}
