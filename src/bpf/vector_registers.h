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

struct switch_wait {
	u64 switches;
	u64 deadline;
};

static __always_inline u64 count_switches(void)
{
	volatile struct task_struct *task = bpf_get_current_task_btf();

	return task->nvcsw + task->nivcsw;
}

static long give_way(u32 round, struct switch_wait *wait)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const void *code = (void *)user_registers_of(task)->ip;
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

/* For sleepable programs. Returns a POINT_VECTORS that is current, or 0. */
__noinline u64 saved_vector_registers(void)
{
	return be_switched_out() ? saved_vectors((void *)bpf_get_current_task()) : 0;
}
