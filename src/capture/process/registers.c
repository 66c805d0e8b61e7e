#include "capture/process/registers.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "capture/process/fetch.h"
#include "capture/process/proc.h"

u32 audit_architecture(u32 abi)
{
	static const u32 values[ABI_COUNT] = { AUDIT_ARCH_X86_64, AUDIT_ARCH_I386,
					       AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM };

	return values[abi];
}

#if MACHINE_ARM64

/* A process has one ABI, that of its executable. */
bool find_call_abi(pid_t tid, u64 ip, u16 *abi)
{
	char identity[EI_NIDENT] = "";

	if (!proc_read(tid, "exe", identity, sizeof(identity)))
		return false;
	*abi = identity[EI_CLASS] == ELFCLASS32 ? ABI_ARM : ABI_ARM64;
	return true;
}

static bool move_set(int request, pid_t tid, long set, void *bytes, size_t size)
{
	struct iovec place = { bytes, size };

	return !ptrace(request, tid, set, &place) && place.iov_len == size;
}

bool read_thread_registers(pid_t tid, struct thread_registers *registers)
{
	if (!move_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, &registers->all, sizeof(registers->all)))
		return false;
	registers->ip = registers->all.pc;
	registers->sp = registers->all.sp;
	return move_set(PTRACE_GETREGSET, tid, NT_ARM_TLS, &registers->thread_pointer, sizeof(u64));
}

/* A call that is skipped returns what is in the first register. */
void cancel_call(pid_t tid)
{
	struct user_regs_struct all;
	struct iovec place = { &all, sizeof(all) };

	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &place))
		return;
	if (place.iov_len == sizeof(all))
		all.regs[0] = -ENOSYS;
	else
		memcpy(&all, &(s32){ -ENOSYS }, sizeof(s32));
	ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &place);
	move_set(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(int){ -1 }, sizeof(int));
}

#else

/* Any program can make calls of both ABIs, so it is the instruction that tells. */
bool find_call_abi(pid_t tid, u64 ip, u16 *abi)
{
	static const u8 int_0x80[] = { 0xcd, 0x80 };
	u8 code[sizeof(int_0x80)];

	if (!process_read(tid, code, sizeof(code), ip - sizeof(code)))
		return false;
	*abi = memcmp(code, int_0x80, sizeof(code)) ? ABI_X86_64 : ABI_I386;
	return true;
}

bool read_thread_registers(pid_t tid, struct thread_registers *registers)
{
	if (ptrace(PTRACE_GETREGS, tid, 0, &registers->all))
		return false;
	registers->ip = registers->all.rip;
	registers->sp = registers->all.rsp;
	registers->thread_pointer = registers->all.fs_base;
	return true;
}

void cancel_call(pid_t tid)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, orig_rax), -1L);
}

#endif
