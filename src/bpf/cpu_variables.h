/* Reads a variable of the current CPU; see capture/bpf/layout.h. */
#pragma once

#include "bpf/kernel_files.h"
#include "bpf/shared.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct cfs_rq___queue {
	void *rq;
};

struct sched_entity___queue {
	struct cfs_rq___queue *cfs_rq;
};

struct task_struct___queue {
	struct sched_entity___queue se;
};

#pragma clang attribute pop

static __always_inline bool read_cpu_variable(u32 *value, s64 offset)
{
	struct task_struct___queue *current = (void *)bpf_get_current_task_btf();

	return offset && bpf_core_field_exists(current->se.cfs_rq) &&
	       !bpf_probe_read_kernel(value, sizeof(*value), PEEK(current->se.cfs_rq, rq) + offset);
}

static __always_inline bool read_preempt_count(u32 *count, struct task_struct *current)
{
	if (!MACHINE_ARM64)
		return read_cpu_variable(count, SETTING(preempt_count_offset));
	*count = current->thread_info.preempt_count;
	return true;
}
