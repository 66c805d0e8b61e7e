/* What a build that traces on x86-64 needs to know of it. Only abi/machine.h includes this. */
#pragma once

#define MACHINE_ARM64 0
#define MACHINE_BPF_HEADER "arch/x86_64/bpf.h"
#define ABI_NATIVE ABI_X86_64
#define ABI_COMPAT ABI_I386
#define PAUSE_INSTRUCTION "pause"

/* The kernel's instruction for a user probe, and how far a thread has got when it traps there. */
#define BREAKPOINT_WORD 0xcc
#define BREAKPOINT_SIZE 1UL
#define BREAKPOINT_ADVANCE 1

/* See abi/stack.h. The mark is a pointer to the state. */
#define FPU_STATE_ALIGNMENT 64
#define FPU_STATE_MARK(state) (state)
#define FPU_STATE_MARK_DEPTH 224
#define SAVED_STACK_POINTER_DEPTH 288

/* Of x0 to x30, in struct user_registers and among the registers of a site's steps. */
#define X_REGISTER_COUNT 0

/* Each is a struct memory_calls. i386's first is mmap2. */
#define NATIVE_MEMORY_CALLS                           \
	{                                             \
		9, 10, 329, 11, 25, 28, 149, 150, 325 \
	}
#define COMPAT_MEMORY_CALLS                                \
	{                                                  \
		192, 125, 380, 91, 163, 219, 150, 151, 376 \
	}
