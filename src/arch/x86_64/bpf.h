/* What the kernel programs need to know of x86-64. Only bpf/kernel.h includes it. */
#pragma once

#include "abi/point_steps.h"
#include "abi/stack.h"
#include "abi/uprobe.h"

#define TS_COMPAT 0x0002
#define USER_MODE 3
#define RETURN_SLOT_SIZE 8
#define CALLEE_SAVED_REGISTERS (1ULL << POINT_RBX | 1ULL << POINT_RBP | 0xfULL << POINT_R12)
#define LONGEST_INSTRUCTION 15
#define PAGE_SHIFT 12
#define SAMPLED_REGISTER_COUNT 21
#define KERNEL_CODE_IN_TOP_2_GB true
#define HAS_FRAME_HINTS true

#define FXSAVE_SIZE 512
#define XSAVE_SIZE_LIMIT 65536
#define XSAVE_HAS_SSE 2

#define FLAG_CARRY 0
#define FLAG_PARITY 2
#define FLAG_ZERO 6
#define FLAG_SIGN 7
#define FLAG_OVERFLOW 11
#define FLAG_RESUME 16

/* Its layout is fixed by the ptrace ABI. */
struct pt_regs {
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	u64 orig_ax, ip, cs, flags, sp, ss;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct fpstate {
	unsigned int size;
	union {
		u8 unused;
	} regs;
};

struct fpu {
	struct fpstate *fpstate;
};

struct task_struct___machine {
	struct {
		unsigned long fsbase;
		struct fpu fpu;
	} thread;
};

#pragma clang attribute pop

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

/* A page fault sets this flag, and a trap does not. */
static __always_inline bool is_known_page_fault(const struct pt_regs *regs)
{
	return regs->flags >> FLAG_RESUME & 1;
}

/* Here it is a variable of the CPU. */
static __always_inline bool read_task_preempt_count(u32 *count, struct task_struct *task)
{
	return false;
}

static __always_inline u32 call_number(const struct pt_regs *regs)
{
	return regs->orig_ax;
}

/* Until then the register has -ENOSYS. */
static __always_inline bool call_lacks_result(const struct pt_regs *regs)
{
	return call_number(regs) != -1U && (s32)regs->ax == -38;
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

static __always_inline void complete_registers(u64 *r, struct task_struct *task, bool needs_thread)
{
	if (needs_thread)
		r[POINT_THREAD_POINTER] = thread_pointer(task);
}

/* Of a thread that has been switched out. Returns a POINT_VECTORS, or 0. */
static __always_inline u64 saved_vectors(struct task_struct___machine *task)
{
	/* Newer kernels keep it just behind the task. */
	struct fpu *unit = bpf_core_field_exists(task->thread.fpu)
				   ? __builtin_preserve_access_index(&task->thread.fpu)
				   : (void *)task + bpf_core_type_size(struct task_struct);
	struct fpstate *state = BPF_CORE_READ(unit, fpstate);
	void *area = __builtin_preserve_access_index(&state->regs);
	u32 size = BPF_CORE_READ(state, size);
	u64 features = 0;

	if (size == FXSAVE_SIZE)
		return (u64)area;
	/* XSAVE leaves out registers that are in their initial state. */
	bpf_probe_read_kernel(&features, sizeof(features), area + FXSAVE_SIZE);
	return size > FXSAVE_SIZE && size < XSAVE_SIZE_LIMIT && features & XSAVE_HAS_SSE ? (u64)area
											 : 0;
}

static __always_inline void take_user_registers(struct user_registers *to, struct task_struct *task)
{
	bpf_probe_read_kernel(to, sizeof(struct pt_regs), (void *)bpf_task_pt_regs(task));
}

/* `slot` is where the stack pointer is while the function has no frame. It may sleep. */
static __always_inline u64 return_address(const struct pt_regs *regs, u64 slot)
{
	u64 word;

	bpf_copy_from_user(&word, sizeof(word), (void *)slot);
	return word;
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
