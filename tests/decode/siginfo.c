/* Every form of siginfo_t, as an argument and with a delivered signal. */
/* differs: si_addr=\w+((?:, si_(?:pkey|lower|upper|addr_lsb)=\w+)+)\}
 * -- this build of strace lacks what its old headers lacked; decode_i386 checks them */
/* differs except with -X raw: si_signo=[^,]*SIGILL[^,]*, si_code=(0x9|[^,]*ILL_BADIADDR[^,]*),
 * -- likewise */
#include <linux/audit.h>
#include <setjmp.h>
#include <signal.h>

#include "support.h"

static sigjmp_buf after_fault;

static void leave_handler(int number)
{
	siglongjmp(after_fault, number);
}

static void take_faults(void)
{
	signal(SIGSEGV, leave_handler);
	signal(SIGILL, leave_handler);
	signal(SIGTRAP, leave_handler);
	if (!sigsetjmp(after_fault, 1))
		*(volatile char *)UNREADABLE = 0;
	if (!sigsetjmp(after_fault, 1))
		__asm__ volatile("ud2");
	if (!sigsetjmp(after_fault, 1))
		__asm__ volatile("int3");
}

static void send_every_code(siginfo_t *info, int number)
{
	info->si_signo = number;
	for (info->si_code = -8; info->si_code < 17; info->si_code++)
		CALL(SYS_rt_sigqueueinfo, 1, number, info);
	info->si_code = SI_KERNEL;
	CALL(SYS_rt_tgsigqueueinfo, 1, DIRTY(2), number, info);
	info->si_code = SI_ASYNCNL;
	CALL(SYS_rt_sigqueueinfo, 1, number, info);
}

static void name_calls(siginfo_t *info)
{
	static const unsigned int arches[] = { AUDIT_ARCH_X86_64, AUDIT_ARCH_I386,
					       AUDIT_ARCH_AARCH64, 0 };
	static const int numbers[] = { 0, 39, 400, 999, 0x40000027, -1 };

	*info = (siginfo_t){ .si_signo = SIGSYS, .si_code = 1 };
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(numbers); j++) {
			info->si_arch = arches[i];
			info->si_syscall = numbers[j];
			CALL(SYS_rt_sigqueueinfo, 1, SIGSYS, info);
		}
	}
}

int main(void)
{
	static const int numbers[] = { 0,	SIGILL, SIGTRAP, SIGBUS,  SIGFPE, SIGSEGV,
				       SIGCHLD, SIGIO,	SIGSYS,	 SIGUSR1, 99 };
	static const int fillings[] = { 0, 1, 0xff };
	siginfo_t *info = edge_alloc(sizeof(*info));

	take_faults();
	FAKE_CALLS(SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo);
	for (size_t i = 0; i < ARRAY_SIZE(fillings); i++) {
		memset(info, fillings[i], sizeof(*info));
		for (size_t j = 0; j < ARRAY_SIZE(numbers); j++)
			send_every_code(info, numbers[j]);
	}
	info->si_errno = ENOENT;
	CALL(SYS_rt_sigqueueinfo, 1, 0, info);
	CALL(SYS_rt_sigqueueinfo, 1, 0, (char *)info + 4);
	name_calls(info);
	return 0;
}
