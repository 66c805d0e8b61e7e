/* What the kernel programs need to know of arm64. Only bpf/kernel.h includes it. */
#pragma once

#include "abi/point_steps.h"
#include "abi/stack.h"
#include "abi/uprobe.h"

#define TIF_32BIT 22
#define TIF_SVE 23
#define STREAMING_MODE 1
#define RETURN_SLOT_SIZE 0
#define CALLEE_SAVED_REGISTERS (0x7ffULL << (POINT_X0 + 19))
#define LONGEST_INSTRUCTION 4
#define ADDRESS_MASK ((1ULL << 48) - 1) /* without a signature */
#define EXCEPTION_LEVEL_MASK 0xf
#define SAMPLED_REGISTER_COUNT 34
#define PAGE_SHIFT SETTING(page_shift)
#define KERNEL_CODE_IN_TOP_2_GB false
#define HAS_FRAME_HINTS false

/* Up to `flags`, which the kernel calls pstate, its layout is fixed by the ptrace ABI. */
struct pt_regs {
	u64 x[31], sp, ip, flags;
	u64 orig_x0;
	s32 syscallno;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct___machine {
	struct {
		struct {
			unsigned long tp_value;
			struct user_fpsimd_state {
				u8 unused;
			} fpsimd_state;
		} uw;
		u64 svcr;
	} thread;
};

#pragma clang attribute pop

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

static __always_inline bool is_known_page_fault(const struct pt_regs *regs)
{
	return false;
}

static __always_inline bool read_task_preempt_count(u32 *count, struct task_struct *task)
{
	*count = task->thread_info.preempt_count;
	return true;
}

static __always_inline u32 call_number(const struct pt_regs *regs)
{
	return regs->syscallno;
}

/* Or its result equals its first argument. */
static __always_inline bool call_lacks_result(const struct pt_regs *regs)
{
	return call_number(regs) != -1U && regs->x[0] == regs->orig_x0;
}

static __always_inline u32 first_i386_argument(const struct pt_regs *regs)
{
	return 0;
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

/* x0 to x30 would not fit on BPF's stack, so complete_registers() reads them. */
static __always_inline void take_registers(u64 *r, const volatile struct pt_regs *regs)
{
	r[POINT_RBP] = regs->x[29];
	r[POINT_RSP] = regs->sp;
	r[POINT_RIP] = regs->ip;
	r[POINT_FLAGS] = regs->flags;
	r[POINT_ALL_REGISTERS] = (u64)regs;
}

/* The saved thread pointer is current only if the vectors are. */
static __always_inline void complete_registers(u64 *r, struct task_struct *task, bool needs_thread)
{
	if (r[POINT_ALL_REGISTERS]) {
		bpf_probe_read_kernel(&r[POINT_X0], X_REGISTER_COUNT * sizeof(u64),
				      (void *)r[POINT_ALL_REGISTERS]);
	} else {
		/* fentry and fexit leave their arguments where x86-64 has them. */
		r[POINT_X0] = r[POINT_RDI];
		r[POINT_X0 + 1] = r[POINT_RSI];
		r[POINT_X0 + 2] = r[POINT_RDX];
		r[POINT_X0 + 3] = r[POINT_RCX];
		r[POINT_X0 + 4] = r[POINT_R8];
		r[POINT_X0 + 5] = r[POINT_R9];
	}
	if (needs_thread)
		r[POINT_THREAD_POINTER] = r[POINT_VECTORS] ? thread_pointer(task) : 0;
}

/* A thread that uses SVE or SME has its registers saved elsewhere, in another layout. */
static __always_inline u64 saved_vectors(struct task_struct___machine *task)
{
	if (bpf_get_current_task_btf()->thread_info.flags >> TIF_SVE & 1 ||
	    BPF_CORE_READ(task, thread.svcr) & STREAMING_MODE)
		return 0;
	return (u64)__builtin_preserve_access_index(&task->thread.uw.fpsimd_state);
}

/* A 32-bit program's stack is not unwound. */
static __always_inline void take_user_registers(struct user_registers *to, struct task_struct *task)
{
	const struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	bool is_wide = abi_of(task) == ABI_ARM64;

	bpf_probe_read_kernel(to->x, sizeof(to->x), is_wide ? regs : NULL);
	complete_arm64_registers(to, is_wide ? regs->sp : 0, regs->ip);
}

static __always_inline u64 return_address(const struct pt_regs *regs, u64 slot)
{
	return regs->x[30] & ADDRESS_MASK;
}

/* cbz, cbnz, tbz or tbnz. Register 31 is 0. */
static __always_inline bool register_test_holds(u32 word, const struct pt_regs *regs)
{
	u64 number = word & 31, value = 0;

	if (number < 31)
		bpf_probe_read_kernel(&value, sizeof(value), &regs->x[number]);
	if (word >> 25 & 1)
		value &= 1ULL << ((word >> 19 & 31) | word >> 31 << 5);
	else if (!(word >> 31))
		value = (u32)value;
	return !!value == (word >> 24 & 1);
}

/* An odd condition is the opposite of the even one before it. */
static __always_inline bool is_taken(union uprobe_cookie jump, const struct pt_regs *regs)
{
	u32 flags = regs->flags, condition = jump.condition;
	u32 sign = flags >> 31, zero = flags >> 30 & 1, carry = flags >> 29 & 1;
	u32 overflow = flags >> 28 & 1, at_least = sign ^ overflow ^ 1;
	u32 truths = zero | carry << 1 | sign << 2 | overflow << 3 | (carry & ~zero) << 4 |
		     at_least << 5 | (at_least & ~zero) << 6 | 1 << 8;

	if (condition == UPROBE_BY_REGISTER)
		return register_test_holds(jump.distance, regs);
	return (truths >> condition / 2 ^ condition) & 1;
}
