/*
 * BPF cannot read the vector registers, but the kernel saves them when it switches a thread out,
 * and loads them again only on the way back to user space. So a hit wakes a thread of spoor's that
 * outranks it on this CPU (capture/points/vector_saver.h), and gives way until it has been switched
 * out.
 */
#pragma once

#include "bpf/spoor_task.h"

#define SWITCH_TIME_LIMIT 20000000
#define SWITCH_ROUND_LIMIT (1U << 20)
#define FXSAVE_SIZE 512
#define XSAVE_SIZE_LIMIT 65536
#define XSAVE_HAS_SSE 2
#define TIF_SVE 23
#define STREAMING_MODE 1

struct vector_doorbell {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
};

/* By CPU. User space sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u32));
	__array(values, struct vector_doorbell);
} vector_doorbells SEC(".maps");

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

struct thread_struct___vectors {
	struct fpu fpu;

	/* arm64 */
	struct {
		struct user_fpsimd_state {
			u8 unused;
		} fpsimd_state;
	} uw;
	u64 svcr;
};

struct task_struct___vectors {
	unsigned long nvcsw, nivcsw;
	struct thread_struct___vectors thread;
};

#pragma clang attribute pop

struct switch_wait {
	u64 switches;
	u64 deadline;
};

static __always_inline u64 count_switches(void)
{
	volatile struct task_struct___vectors *task = (void *)bpf_get_current_task_btf();

	return task->nvcsw + task->nivcsw;
}

static long give_way(u32 round, struct switch_wait *wait)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const void *code = (void *)((struct pt_regs *)bpf_task_pt_regs(task))->ip;
	u8 byte;

	/* Looking a page up reschedules, also in a kernel that is not preemptible. */
	if (count_switches() == wait->switches)
		bpf_copy_from_user_task(&byte, 1, code, task, 0);
	return count_switches() != wait->switches || bpf_ktime_get_ns() > wait->deadline;
}

static __always_inline bool be_switched_out(void)
{
	struct switch_wait wait = { count_switches(), bpf_ktime_get_ns() + SWITCH_TIME_LIMIT };
	u32 cpu = bpf_get_smp_processor_id();
	void *doorbell = bpf_map_lookup_elem(&vector_doorbells, &cpu);

	if (!doorbell || spoor_is_stopped() ||
	    bpf_ringbuf_output(doorbell, &cpu, sizeof(cpu), BPF_RB_FORCE_WAKEUP))
		return false;
	bpf_loop(SWITCH_ROUND_LIMIT, give_way, &wait, 0);
	return count_switches() != wait.switches;
}

/* A thread that uses SVE or SME has its registers saved elsewhere, in another layout. */
static __always_inline u64 saved_arm64_vectors(struct task_struct___vectors *task)
{
	if (bpf_get_current_task_btf()->thread_info.flags >> TIF_SVE & 1 ||
	    BPF_CORE_READ(task, thread.svcr) & STREAMING_MODE)
		return 0;
	return (u64)__builtin_preserve_access_index(&task->thread.uw.fpsimd_state);
}

/* For sleepable programs. Returns a POINT_VECTORS that is current, or 0. */
__noinline u64 saved_vector_registers(void)
{
	struct task_struct___vectors *task = (void *)bpf_get_current_task();
	struct fpu *unit;
	u64 features = 0;

	if (!be_switched_out())
		return 0;
	if (MACHINE_ARM64)
		return saved_arm64_vectors(task);
	/* Newer kernels keep it just behind the task. */
	if (bpf_core_field_exists(task->thread.fpu))
		unit = __builtin_preserve_access_index(&task->thread.fpu);
	else
		unit = (void *)task + bpf_core_type_size(struct task_struct___vectors);

	struct fpstate *state = BPF_CORE_READ(unit, fpstate);
	void *area = __builtin_preserve_access_index(&state->regs);
	u32 size = BPF_CORE_READ(state, size);

	if (size == FXSAVE_SIZE)
		return (u64)area;
	/* XSAVE leaves out registers that are in their initial state. */
	bpf_probe_read_kernel(&features, sizeof(features), area + FXSAVE_SIZE);
	return size > FXSAVE_SIZE && size < XSAVE_SIZE_LIMIT && features & XSAVE_HAS_SSE ? (u64)area
											 : 0;
}
