/* The maps and variables that user space sets up and reads. */
#pragma once

#include "abi/ring.h"
#include "bpf/kernel.h"

const volatile struct settings settings;

/* A setting that is 0 in most runs, and in all variants but the full one. */
#define RARE(name) (VARIANT == VARIANT_FULL ? settings.name : 0)

/* One that a recording has, but few live traces. */
#define RARE_IF_LIVE(name) (VARIANT >= VARIANT_RECORD ? settings.name : 0)

static __always_inline bool describes_paths(void)
{
	return VARIANT != VARIANT_LEAN && settings.describes_paths;
}

static void (*const bpf_preempt_disable)(void) = (void *)CALL_PREEMPT_DISABLE;
static void (*const bpf_preempt_enable)(void) = (void *)CALL_PREEMPT_ENABLE;

struct counters counters;
struct call_plans call_plans[MACHINE_ABI_COUNT][CALL_SLOTS];
u16 ring_of_cpu[CPU_LIMIT];
struct mark_state mark_state;

#define SHARED_ARRAY(name, size)                   \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__uint(max_entries, 1);            \
		__uint(key_size, sizeof(u32));     \
		__uint(value_size, size);          \
	} name SEC(".maps")

/* User space sizes these. */
SHARED_ARRAY(call_rings, sizeof(struct ring));
SHARED_ARRAY(task_rings, sizeof(struct ring));
SHARED_ARRAY(steps, sizeof(struct fetch_step));
SHARED_ARRAY(threads, THREAD_LIMIT);

/* Carries no data: the reader sleeps on it. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} doorbell SEC(".maps");

/* By thread: what it lost since its last record. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct loss_record));
} losses SEC(".maps");
