#include "arch/tracee.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/files.h"
#include "base/proc_ids.h"
#include "base/scoped.h"

u32 audit_architecture(u32 abi)
{
	return abi == ABI_ARM ? AUDIT_ARCH_ARM : AUDIT_ARCH_AARCH64;
}

/* A process has one ABI, that of its executable. */
bool find_call_abi(pid_t tid, u64 ip, u16 *abi)
{
	SCOPED_FD int file = open_path(O_RDONLY, "/proc/%d/exe", proc_id(tid));
	char identity[EI_NIDENT];

	if (read(file, identity, sizeof(identity)) != sizeof(identity))
		return false;
	*abi = identity[EI_CLASS] == ELFCLASS32 ? ABI_ARM : ABI_ARM64;
	return true;
}

__attribute__((no_sanitize("address", "undefined"))) void raw_system_call(long number, u64 first,
									  u64 second)
{
	register long x8 __asm__("x8") = number;
	register u64 x0 __asm__("x0") = first, x1 __asm__("x1") = second;
	register u64 x2 __asm__("x2") = 0, x3 __asm__("x3") = 0;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
}

static bool move_set(int request, pid_t tid, long set, void *bytes, size_t size)
{
	struct iovec place = { bytes, size };

	return !ptrace(request, tid, set, &place) && place.iov_len == size;
}

bool read_thread_registers(pid_t tid, struct thread_registers *registers)
{
	struct user_regs_struct live;

	if (!move_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, &live, sizeof(live)))
		return false;
	*registers = (struct thread_registers){ 0 };
	memcpy(registers->all.x, live.regs, sizeof(registers->all.x));
	complete_arm64_registers(&registers->all, live.sp, live.pc);
	return move_set(PTRACE_GETREGSET, tid, NT_ARM_TLS, &registers->thread_pointer, sizeof(u64));
}

void set_call_result(pid_t tid, s64 result)
{
	struct user_regs_struct all;
	struct iovec place = { &all, sizeof(all) };

	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &place))
		return;
	if (place.iov_len == sizeof(all))
		all.regs[0] = result;
	else
		memcpy(&all, &(s32){ (s32)result }, sizeof(s32));
	ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &place);
}

/* A call that is skipped returns what is in the first register. */
void replace_call(pid_t tid, int number, s64 result)
{
	move_set(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
	set_call_result(tid, result);
}
