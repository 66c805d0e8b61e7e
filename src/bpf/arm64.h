/* What the kernel programs need to know of arm64. Only bpf/kernel.h includes it. */
#pragma once

#include "abi/point_steps.h"

#define TIF_32BIT 22
#define EXCEPTION_LEVEL_MASK 0xf
#define SAMPLED_REGISTER_COUNT 34
#define PAGE_SHIFT settings.page_shift

/* Up to `flags`, which the kernel calls pstate, its layout is fixed by the ptrace ABI. */
struct pt_regs {
	u64 x[31], sp, ip, flags;
	u64 orig_x0;
	s32 syscallno;
};

struct task_struct___machine {
	struct {
		struct {
			unsigned long tp_value;
		} __attribute__((preserve_access_index)) uw;
	} __attribute__((preserve_access_index)) thread;
} __attribute__((preserve_access_index));

/* Other CPUs may see stores out of order. The only barrier that 6.1 gives BPF is an exchange. */
#define store_release(place, value) ((void)__sync_lock_test_and_set(place, value))

static __always_inline u32 abi_of(struct task_struct *task)
{
	return task->thread_info.flags >> TIF_32BIT & 1 ? ABI_ARM : ABI_ARM64;
}

/* A program sets the register by itself, so this is its value when last switched out. */
static __always_inline u64 thread_pointer(const void *task)
{
	return ((const struct task_struct___machine *)task)->thread.uw.tp_value;
}

static __always_inline bool is_user_mode(const struct pt_regs *regs)
{
	return !(regs->flags & EXCEPTION_LEVEL_MASK);
}

static __always_inline u32 call_number(const struct pt_regs *regs)
{
	return regs->syscallno;
}

static __always_inline u32 first_i386_argument(const struct pt_regs *regs)
{
	return 0;
}

static __always_inline u64 third_argument(const struct pt_regs *regs)
{
	return regs->x[2];
}

/* The result replaces the first argument in x0. */
static __always_inline void read_arguments(u64 args[CALL_ARG_COUNT], u32 abi,
					   const struct pt_regs *regs)
{
	u64 mask = abi == ABI_ARM ? ~0U : ~0ULL;

	args[0] = regs->orig_x0 & mask;
	args[1] = regs->x[1] & mask;
	args[2] = regs->x[2] & mask;
	args[3] = regs->x[3] & mask;
	args[4] = regs->x[4] & mask;
	args[5] = regs->x[5] & mask;
}

static __always_inline void take_registers(u64 *r, const volatile struct pt_regs *regs)
{
	r[POINT_RIP] = regs->ip;
	r[POINT_FLAGS] = regs->flags;
}
