#include "syscall/x32.h"

#include "base/memory.h"
#include "syscall/description.h"

#define OWN_COUNT 36

/* First those that x32 has from 512 on, in that order; then those that it has not at all. */
static const struct {
	u16 slot;
	char name[22];
} missing[] = {
	{ 13, "rt_sigaction#64" },
	{ 15, "rt_sigreturn#64" },
	{ 16, "ioctl#64" },
	{ 19, "readv#64" },
	{ 20, "writev#64" },
	{ 45, "recvfrom#64" },
	{ 46, "sendmsg#64" },
	{ 47, "recvmsg#64" },
	{ 59, "execve#64" },
	{ 101, "ptrace#64" },
	{ 127, "rt_sigpending#64" },
	{ 128, "rt_sigtimedwait#64" },
	{ 129, "rt_sigqueueinfo#64" },
	{ 131, "sigaltstack#64" },
	{ 222, "timer_create#64" },
	{ 244, "mq_notify#64" },
	{ 246, "kexec_load#64" },
	{ 247, "waitid#64" },
	{ 273, "set_robust_list#64" },
	{ 274, "get_robust_list#64" },
	{ 278, "vmsplice#64" },
	{ 279, "move_pages#64" },
	{ 295, "preadv#64" },
	{ 296, "pwritev#64" },
	{ 297, "rt_tgsigqueueinfo#64" },
	{ 299, "recvmmsg#64" },
	{ 307, "sendmmsg#64" },
	{ 310, "process_vm_readv#64" },
	{ 311, "process_vm_writev#64" },
	{ 54, "setsockopt#64" },
	{ 55, "getsockopt#64" },
	{ 206, "io_setup#64" },
	{ 209, "io_submit#64" },
	{ 322, "execveat#64" },
	{ 327, "preadv2#64" },
	{ 328, "pwritev2#64" },
	{ 134, "uselib#64" },
	{ 156, "_sysctl#64" },
	{ 174, "create_module#64" },
	{ 177, "get_kernel_syms#64" },
	{ 178, "query_module#64" },
	{ 180, "nfsservctl#64" },
	{ 205, "set_thread_area#64" },
	{ 211, "get_thread_area#64" },
	{ 214, "epoll_ctl_old#64" },
	{ 215, "epoll_wait_old#64" },
	{ 236, "vserver#64" },
};

u32 x32_twin_slot(u32 number)
{
	u32 index = number - (X32_CALL_BIT + SYSCALL_SLOTS);

	return index < OWN_COUNT ? missing[index].slot : 0;
}

const char *x32_own_name(u32 number)
{
	u32 slot = x32_twin_slot(number);

	return slot ? abi_descriptions[ABI_X86_64].calls[slot].name : NULL;
}

const char *x32_missing_name(u32 slot)
{
	for (size_t i = 0; i < ARRAY_SIZE(missing); i++) {
		if (missing[i].slot == slot)
			return missing[i].name;
	}
	return NULL;
}
