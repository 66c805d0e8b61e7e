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

/*
 * The thread makes another call than the one that it is entering. For a `number` of -1 it makes
 * none, and gets the result even if the tracer does not see the exit.
 */
void replace_call(pid_t tid, int number, s64 result);

/* At a call's exit. */
void set_call_result(pid_t tid, s64 result);
