/* The maps and variables that user space sets up and reads. */
#pragma once

#include "abi/ring.h"
#include "bpf/kernel.h"

const volatile struct settings settings;

/* The only way to read a setting. One that needs a larger variant is a constant 0. */
#define SETTING(name) (VARIANT >= VARIANT_AT(SETTING_OFFSET(name)) ? settings.name : 0)
#pragma GCC poison settings

static void (*const disable_preemption)(void) = (void *)CALL_PREEMPT_DISABLE;
static void (*const enable_preemption)(void) = (void *)CALL_PREEMPT_ENABLE;

/* For a constant that the loader fills in, which can differ among the programs. */
#define LOADED_CONSTANT(placeholder)                                      \
	({                                                                \
		u32 value;                                                \
		asm volatile("%0 = %1" : "=w"(value) : "i"(placeholder)); \
		value;                                                    \
	})

static __always_inline bool may_sleep(void)
{
	return LOADED_CONSTANT(IS_SLEEPABLE);
}

/* Around what a hook does with a ring, or with anything else that belongs to its CPU. */
static __always_inline void pin(void)
{
	if (SETTING(hooks_preemptible) || SETTING(may_fault))
		disable_preemption();
}

static __always_inline void unpin(void)
{
	if (SETTING(hooks_preemptible) || SETTING(may_fault))
		enable_preemption();
}

/*
 * From Linux 6.13 on, a program gets one stack for each CPU, which a preempted thread would share
 * with the next. A tail call turns that off, even one that is never made. This is for every program
 * that the kernel does not keep to one run at a time.
 */
static __always_inline void use_thread_stack(void *context)
{
	if (SETTING(never))
		bpf_tail_call(context, NULL, 0);
}

struct counters counters;
struct call_plans call_plans[MACHINE_ABI_COUNT][CALL_SLOTS];
struct copy_state copy_states[COPIED_HOOK_LIMIT];
struct mark_state mark_state;

#define MAP_WITH_FLAGS(name, kind, flags, entries, key, size) \
	struct {                                              \
		__uint(type, BPF_MAP_TYPE_##kind);            \
		__uint(map_flags, flags);                     \
		__uint(max_entries, entries);                 \
		__uint(key_size, sizeof(key));                \
		__uint(value_size, size);                     \
	} name SEC(".maps")

#define MAP(name, kind, entries, key, value) \
	MAP_WITH_FLAGS(name, kind, 0, entries, key, sizeof(value))
#define GROWING_HASH(name, entries, key, value) \
	MAP_WITH_FLAGS(name, HASH, BPF_F_NO_PREALLOC, entries, key, sizeof(value))
#define SHARED_ARRAY(name, size) MAP_WITH_FLAGS(name, ARRAY, BPF_F_MMAPABLE, 1, u32, size)

#define RING_BUFFER(name, size)                     \
	struct {                                    \
		__uint(type, BPF_MAP_TYPE_RINGBUF); \
		__uint(max_entries, size);          \
	} name SEC(".maps")

/* User space sizes these. */
SHARED_ARRAY(call_rings, sizeof(struct ring));
SHARED_ARRAY(task_rings, sizeof(struct ring));
SHARED_ARRAY(steps, sizeof(struct fetch_step));
SHARED_ARRAY(cpu_states, sizeof(struct cpu_state));
SHARED_ARRAY(threads, THREAD_LIMIT);

/* A slot for each thread, once user space has sized it. */
#define THREAD_TABLE(name) SHARED_ARRAY(name, 1)

/* Carries no data: a thread of spoor's sleeps on it. */
#define DOORBELL(name) RING_BUFFER(name, 4096)

DOORBELL(doorbell);

static __always_inline void ring_bell(void *bell)
{
	u64 nothing = 0;

	bpf_ringbuf_output(bell, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

static __always_inline struct cpu_state *cpu_state_of(u32 cpu)
{
	return bpf_map_lookup_elem(&cpu_states, &cpu);
}

/* By thread: what it lost since its last record. */
MAP(losses, HASH, 4096, u32, struct loss_record);
