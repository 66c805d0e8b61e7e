/* What differs between processors in asking about another thread, and in calling the kernel. */
#pragma once

#include <sys/types.h>

#include "abi/stack.h"

/* The AUDIT_ARCH_ value by which seccomp and ptrace know one of this machine's ABIs. */
u32 audit_architecture(u32 abi);

/* /proc does not say which ABI a blocked thread's call uses. `ip` is where the call returns to. */
bool find_call_abi(pid_t tid, u64 ip, u16 *abi);

/* It works without the C library. The other arguments are 0. */
void raw_system_call(long number, u64 first, u64 second);

/* The rest is for a thread in a ptrace stop. */

struct thread_registers {
	struct user_registers all;
	u64 thread_pointer;
};

/* Fails for a thread whose registers have another layout, as those of 32-bit ARM do. */
bool read_thread_registers(pid_t tid, struct thread_registers *registers);

/* Makes the call that the thread is entering fail with ENOSYS. */
void cancel_call(pid_t tid);
