/* Reads a variable of the current CPU; see capture/bpf/layout.h. */
#pragma once

#include "bpf/kernel_files.h"
#include "bpf/shared.h"

static __always_inline bool read_cpu_variable(u32 *value, s64 offset)
{
	struct task_struct *current = bpf_get_current_task_btf();

	return offset && bpf_core_field_exists(current->se.cfs_rq) &&
	       !bpf_probe_read_kernel(value, sizeof(*value), PEEK(current->se.cfs_rq, rq) + offset);
}

static __always_inline bool read_preempt_count(u32 *count, struct task_struct *current)
{
	return read_task_preempt_count(count, current) ||
	       read_cpu_variable(count, SETTING(preempt_count_offset));
}
