#include "arch/tracee.h"

#include <linux/audit.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

u32 audit_architecture(u32 abi)
{
	return abi == ABI_I386 ? AUDIT_ARCH_I386 : AUDIT_ARCH_X86_64;
}

/* Any program can make calls of both ABIs, so it is the instruction that tells. */
bool find_call_abi(pid_t tid, u64 ip, u16 *abi)
{
	static const u8 int_0x80[] = { 0xcd, 0x80 };
	u8 code[sizeof(int_0x80)];
	struct iovec to = { code, sizeof(code) }, from = { (u8 *)ip - sizeof(code), sizeof(code) };

	if (process_vm_readv(tid, &to, 1, &from, 1, 0) != sizeof(code))
		return false;
	*abi = memcmp(code, int_0x80, sizeof(code)) ? ABI_X86_64 : ABI_I386;
	return true;
}

__attribute__((no_sanitize("address", "undefined"))) void raw_system_call(long number, u64 first,
									  u64 second)
{
	register u64 r10 __asm__("r10") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(0L), "r"(r10)
			 : "rcx", "r11", "memory");
}

bool read_thread_registers(pid_t tid, struct thread_registers *registers)
{
	struct user_regs_struct live;

	if (ptrace(PTRACE_GETREGS, tid, 0, &live))
		return false;
	*registers = (struct thread_registers){ .thread_pointer = live.fs_base };
	memcpy(&registers->all, &live, offsetof(struct user_registers, trampoline));
	return true;
}

void set_call_result(pid_t tid, s64 result)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), result);
}

void replace_call(pid_t tid, int number, s64 result)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, orig_rax), (long)number);
	set_call_result(tid, result);
}
