/* Handling, blocking and awaiting signals. */
#include <fcntl.h>
#include <signal.h>
#include <time.h>

#include "support.h"

#define SET(bits) EDGE_NEW(uint64_t, bits)
#define BIT_OF(signal) (1ULL << ((signal)-1))

static void handle(int number)
{
	(void)number;
}

static void receive_signals(void)
{
	siginfo_t *info = edge_alloc(sizeof(*info));
	struct timespec *instant = edge_alloc(sizeof(*instant));
	uint64_t *set = SET(BIT_OF(SIGUSR1) | BIT_OF(40));

	signal(SIGUSR1, handle);
	CALL(SYS_kill, getpid(), SIGUSR1);
	CALL(SYS_rt_sigprocmask, SIG_BLOCK, set, SET(0), 8);
	CALL(SYS_tkill, CALL(SYS_gettid), SIGUSR1);
	CALL(SYS_rt_sigpending, SET(0), 8);
	CALL(SYS_rt_sigsuspend, SET(0), 8);
	sigqueue(getpid(), 40, (union sigval){ .sival_int = 7 });
	CALL(SYS_rt_sigtimedwait, set, info, NULL, 8);
	CALL(SYS_tgkill, getpid(), getpid(), SIGUSR1);
	CALL(SYS_rt_sigtimedwait, set, NULL, instant, 8);
	CALL(SYS_rt_sigtimedwait, set, info, instant, 8);
	CALL(SYS_rt_sigtimedwait, set, info, UNREADABLE, 4);
	CALL(SYS_signalfd, -1, set, 8);
	CALL(SYS_signalfd4, DIRTY(-1), set, 8, O_CLOEXEC);
	CALL(SYS_signalfd4, 0, set, 16, -1);

	long pidfd = CALL(SYS_pidfd_open, getpid(), 0);

	CALL(SYS_pidfd_send_signal, pidfd, 0, NULL, 0);
	CALL(SYS_pidfd_getfd, pidfd, 999, 0);
	CALL(SYS_pidfd_getfd, -1, -1, -1);
}

static void set_actions(void)
{
	uint64_t *action = edge_alloc(88);

	for (int bit = 0; bit < 64; bit++) {
		action[0] = bit - 1;
		action[1] = action[2] = action[3] = 1ULL << bit;
		CALL(SYS_rt_sigaction, bit + 2, action, action, 8);
	}
	action[1] = action[3] = -1;
	CALL(SYS_rt_sigaction, DIRTY(0), action, NULL, -1);
	CALL(SYS_rt_sigaction, -1, UNREADABLE, action + 7, 8);
	for (int bit = 0; bit < 32; bit++)
		CALL(SYS_sigaltstack, EDGE_NEW(stack_t, action, 1U << bit, bit), action);
	CALL(SYS_sigaltstack, action + 9, NULL);
}

static void use_odd_values(void)
{
	for (int how = -1; how < 4; how++)
		CALL(SYS_rt_sigprocmask, how, SET(~BIT_OF(SIGKILL)), SET(0), 8);
	for (size_t size = 0; size < 17; size++) {
		CALL(SYS_rt_sigprocmask, SIG_BLOCK, SET(1), UNREADABLE, size);
		CALL(SYS_rt_sigpending, SET(0x0101010101ffffff), size);
		CALL(SYS_rt_sigsuspend, SET(1), size);
	}
	for (int bit = 0; bit < 32; bit++) {
		CALL(SYS_pidfd_open, DIRTY(-1), 1U << bit);
		CALL(SYS_pidfd_send_signal, -1, bit, UNREADABLE, 1U << bit);
	}
	CALL(SYS_kill, DIRTY(-1), 65);
	CALL(SYS_pause);
	CALL(SYS_restart_syscall);
}

int main(void)
{
	receive_signals();
	FAKE_CALLS(SYS_rt_sigaction, SYS_sigaltstack, SYS_rt_sigprocmask, SYS_rt_sigpending,
		   SYS_rt_sigsuspend, SYS_pidfd_open, SYS_pidfd_send_signal, SYS_kill, SYS_pause);
	set_actions();
	use_odd_values();
	return 0;
}
