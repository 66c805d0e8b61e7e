/*
 * What the kernel programs capture of a stack. All of it is private: the reader replaces it with a
 * PIECE_STACK; see event/stack.h.
 */
#pragma once

#include "abi/machine.h"

#define KERNEL_FRAME_LIMIT 127

#define THREAD_STACK_REACH (8 << 20)

/* A function that calls no other may keep what it has saved under the stack pointer. */
#define RED_ZONE 128

/*
 * A signal's frame lies just under the saved FPU state, which is aligned and of unknown size. A
 * word at a fixed depth gives it away: FPU_STATE_MARK() in the processor's native.h.
 */
#define FPU_STATE_LIMIT 16384

struct stack_settings {
	bool wanted;
	bool follows_frame_pointers; /* and copies only the top of the stack */
	u32 copy_limit;
	u32 blind_copy_limit; /* for a stack whose top is not known, such as a coroutine's */
};

enum {
	PIECE_KERNEL_CHAIN = PIECE_PRIVATE, /* addresses, innermost first */
	PIECE_USER_CHAIN,		    /* return addresses */
	PIECE_REGISTERS,		    /* key: enum copy_flags; a struct user_registers */
	PIECE_STACK_MEMORY,		    /* key: the address */
	PIECE_HIDDEN_RETURN, /* key: a slot that a return probe has overwritten; its true value */
	PIECE_PLACE,	     /* key: an address to name, where no backtrace is wanted */
	PIECE_STACK_KINDS_END
};

enum copy_flags {
	COPY_CROWDED = 1, /* the ring had no room for all of the stack */
};

struct user_registers {
	/* As x86-64's struct pt_regs. arm64 has bp, ip, cs and sp. */
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	u64 orig_ax, ip, cs, flags, sp, ss;

	u64 trampoline; /* what return probes put in place of a return address, or 0 */
	u64 image;	/* differs for each process, and after each execve */

	u64 x[31]; /* absent unless cs is ARM64_CODE_SEGMENT */
};

#define CAPTURED_REGISTERS_SIZE \
	(__builtin_offsetof(struct user_registers, x) + X_REGISTER_COUNT * sizeof(u64))

#define I386_CODE_SEGMENT 0x23
#define ARM64_CODE_SEGMENT 0x10000 /* made up */

/* Once x is filled in. */
static inline void complete_arm64_registers(struct user_registers *registers, u64 sp, u64 ip)
{
	registers->cs = ARM64_CODE_SEGMENT;
	registers->bp = registers->x[29];
	registers->sp = sp;
	registers->ip = ip;
}

#define UNHINTED_COPY_LIMIT 8192
#define HINTED_SIZE_LIMIT 128
#define HINTED_FRAME_LIMIT 128
#define HINT_COUNT 8192

/* See stack/frame_hints.h. */
struct hint_key {
	u64 image;
	u64 ip;
	u64 is_innermost;
};

/* Depths count down from where the frame ends, just above its return address. */
struct frame_hint {
	u32 frame_size; /* from the stack pointer or the frame pointer to that end */
	u8 saved_size;
	u8 frame_pointer_depth; /* 0 if it is not saved */
	bool from_frame_pointer;
	bool outermost;
};

struct given_hint {
	struct hint_key key;
	struct frame_hint hint;
};
