/* Signals: the calls that know only 32 of them, both kinds of frame, and siginfo. */
/*
 * differs: si_[us]time=(18446744\d{12}|2627443353|2694815389)( /\* \S+ s \*\/)?
 * -- strace widens a 32-bit clock_t with its sign
 */
#include <signal.h>

#include "support_i386.h"

#define RESTORER_FLAG 0x04000000

static void handle(int signal)
{
	(void)signal;
}

/* Without SA_SIGINFO the handler returns by sigreturn, with it by rt_sigreturn. */
static void receive_signal(int flags)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = flags };

	REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
	REQUIRE(sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_int = -2 }) == 0);
}

static void send_information(void)
{
	static const int kinds[][2] = {
		{ SIGUSR1, SI_USER },	  { SIGUSR1, SI_QUEUE },    { SIGALRM, SI_TIMER },
		{ SIGCHLD, CLD_EXITED },  { SIGILL, ILL_ILLOPC },   { SIGSEGV, SEGV_MAPERR },
		{ SIGBUS, BUS_ADRALN },	  { SIGIO, POLL_IN },	    { SIGILL, ILL_BADIADDR },
		{ SIGSEGV, SEGV_PKUERR }, { SIGSEGV, SEGV_BNDERR }, { SIGBUS, BUS_MCEERR_AO },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		siginfo_t *information = edge_pattern(sizeof(*information));

		information->si_signo = kinds[i][0];
		information->si_code = kinds[i][1];
		information->si_errno = 0;
		FAKED(SYS_rt_sigqueueinfo, 1, kinds[i][0], information);
	}
}

int main(void)
{
	void *old_action = LONGS(BOGUS, 0x80000005, SA_RESTART | RESTORER_FLAG, 0xdeadbeef);
	void *action = LONGS(BOGUS, SA_RESTART | RESTORER_FLAG, 0xdeadbeef, 5, 0x80000000);

	CALL(SYS_rt_sigprocmask, SIG_SETMASK, LONGS(1, 4), NULL, 8);
	receive_signal(0);
	receive_signal(SA_SIGINFO);
	CALL(SYS_signal, SIGUSR2, SIG_IGN);
	CALL(SYS_signal, SIGUSR2, BOGUS);
	CALL(SYS_signal, SIGUSR2, SIG_DFL);
	CALL(SYS_signal, 0, SIG_DFL);
	CALL(SYS_ssetmask, 6);
	CALL(SYS_sgetmask);
	CALL(SYS_sigprocmask, SIG_BLOCK, LONGS(0x80000001), LONGS(0));
	FAKED(SYS_sigpending, LONGS(0xfffffffe));
	FAKED(SYS_sigsuspend, 0, 0, 5);
	FAKED(SYS_sigaction, SIGUSR1, old_action, old_action);
	FAKED(SYS_rt_sigaction, SIGUSR1, action, action, 8);
	FAKED(SYS_sigaltstack, LONGS(BOGUS, SS_DISABLE, 0xdeadbeef), LONGS(0, SS_ONSTACK, 1));
	send_information();
	return 0;
}
