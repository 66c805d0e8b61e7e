/* What the kernel programs need to know of x86-64. Only bpf/kernel.h includes it. */
#pragma once

#include "abi/point_steps.h"
#include "abi/stack.h"
#include "abi/uprobe.h"

#define TS_COMPAT 0x0002
#define USER_MODE 3
#define RETURN_SLOT_SIZE 8
#define LONGEST_INSTRUCTION 15
#define PAGE_SHIFT 12
#define SAMPLED_REGISTER_COUNT 21

#define FLAG_CARRY 0
#define FLAG_PARITY 2
#define FLAG_ZERO 6
#define FLAG_SIGN 7
#define FLAG_OVERFLOW 11

/* Its layout is fixed by the ptrace ABI. */
struct pt_regs {
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	u64 orig_ax, ip, cs, flags, sp, ss;
};

struct task_struct___machine {
	struct {
		unsigned long fsbase;
	} __attribute__((preserve_access_index)) thread;
} __attribute__((preserve_access_index));

/* Stores stay in order here, so only the compiler has to be held back. */
#define store_release(place, value)                              \
	({                                                       \
		barrier();                                       \
		*(volatile typeof(*(place)) *)(place) = (value); \
	})

static __always_inline u32 abi_of(struct task_struct *task)
{
	return task->thread_info.status & TS_COMPAT ? ABI_I386 : ABI_X86_64;
}

static __always_inline u64 thread_pointer(const void *task)
{
	return ((const struct task_struct___machine *)task)->thread.fsbase;
}

static __always_inline bool is_user_mode(const struct pt_regs *regs)
{
	return (regs->cs & USER_MODE) == USER_MODE;
}

static __always_inline u32 call_number(const struct pt_regs *regs)
{
	return regs->orig_ax;
}

static __always_inline u32 first_i386_argument(const struct pt_regs *regs)
{
	return regs->bx;
}

static __always_inline void read_arguments(u64 args[CALL_ARG_COUNT], u32 abi,
					   const struct pt_regs *regs)
{
	if (abi == ABI_I386) {
		args[0] = (u32)regs->bx;
		args[1] = (u32)regs->cx;
		args[2] = (u32)regs->dx;
		args[3] = (u32)regs->si;
		args[4] = (u32)regs->di;
		args[5] = (u32)regs->bp;
		barrier();
	} else {
		args[0] = regs->di;
		args[1] = regs->si;
		args[2] = regs->dx;
		args[3] = regs->r10;
		args[4] = regs->r8;
		args[5] = regs->r9;
	}
}

static __always_inline void take_registers(u64 *r, const volatile struct pt_regs *regs)
{
	r[POINT_RAX] = regs->ax;
	r[POINT_RDX] = regs->dx;
	r[POINT_RCX] = regs->cx;
	r[POINT_RBX] = regs->bx;
	r[POINT_RSI] = regs->si;
	r[POINT_RDI] = regs->di;
	r[POINT_RBP] = regs->bp;
	r[POINT_RSP] = regs->sp;
	r[POINT_R8] = regs->r8;
	r[POINT_R9] = regs->r9;
	r[POINT_R10] = regs->r10;
	r[POINT_R11] = regs->r11;
	r[POINT_R12] = regs->r12;
	r[POINT_R13] = regs->r13;
	r[POINT_R14] = regs->r14;
	r[POINT_R15] = regs->r15;
	r[POINT_RIP] = regs->ip;
	r[POINT_FLAGS] = regs->flags;
}

static __always_inline void take_user_registers(struct user_registers *to, struct task_struct *task)
{
	bpf_probe_read_kernel(to, sizeof(struct pt_regs), (void *)bpf_task_pt_regs(task));
}

static __always_inline u64 link_register(const struct pt_regs *regs)
{
	return 0;
}

/* An odd condition is the opposite of the even one before it. */
static __always_inline bool is_taken(union uprobe_cookie jump, const struct pt_regs *regs)
{
	u64 flags = regs->flags;
	u32 carry = flags >> FLAG_CARRY & 1, zero = flags >> FLAG_ZERO & 1;
	u32 sign = flags >> FLAG_SIGN & 1, overflow = flags >> FLAG_OVERFLOW & 1;
	u32 less = sign ^ overflow, condition = jump.condition;
	u32 truths = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
		     (flags >> FLAG_PARITY & 1) << 5 | less << 6 | (less | zero) << 7 | 1 << 8;

	return (truths >> condition / 2 ^ condition) & 1;
}
