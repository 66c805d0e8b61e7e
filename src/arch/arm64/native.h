/* What a build that traces on arm64 needs to know of it. Only abi/machine.h includes this. */
#pragma once

#define MACHINE_ARM64 1
#define MACHINE_BPF_HEADER "arch/arm64/bpf.h"
#define ABI_NATIVE ABI_ARM64
#define ABI_COMPAT ABI_ARM
#define PAUSE_INSTRUCTION "yield"

/* The kernel's instruction for a user probe, and how far a thread has got when it traps there. */
#define BREAKPOINT_WORD 0xd42000a0
#define BREAKPOINT_SIZE 4UL
#define BREAKPOINT_ADVANCE 0

/* See abi/stack.h. The mark is the state's own header. */
#define FPU_STATE_ALIGNMENT 16
#define FPU_STATE_MARK(state) 0x21046508001ULL
#define FPU_STATE_MARK_DEPTH 0
#define SAVED_STACK_POINTER_DEPTH 32

/* Of x0 to x30, in struct user_registers and among the registers of a site's steps. */
#define X_REGISTER_COUNT 31

/* Each is a struct memory_calls. The mappings of 32-bit programs are not followed. */
#define NATIVE_MEMORY_CALLS                                 \
	{                                                   \
		222, 226, 288, 215, 216, 233, 228, 229, 284 \
	}
#define COMPAT_MEMORY_CALLS \
	{                   \
		0           \
	}
