/*
 * What a run asks of the kernel programs. It is fixed at load time, so that the verifier removes
 * the code that the run does not need.
 *
 * Still, the verifier's time grows with all the code, dead or not, and it is half of spoor's start.
 * So the programs are also compiled in smaller variants. A setting's place in the struct says which
 * variant it needs: variant_for() chooses by it, and SETTING() in bpf/shared.h reads by it.
 */
#pragma once

#include "abi/image.h"
#include "abi/mark.h"
#include "abi/point.h"
#include "abi/stack.h"

#define VARIANT_LEAN 0
#define VARIANT_PATHS 1
#define VARIANT_RECORD 2 /* what spoor record does by default */
#define VARIANT_FULL 3

enum scope {
	SCOPE_THREADS, /* those with THREAD_TRACED */
	SCOPE_CGROUP,
	SCOPE_ALL,
};

enum follow {
	FOLLOW_NOTHING,
	FOLLOW_THREADS,
	FOLLOW_ALL,
};

struct settings {
	/* Sizes, and facts about this kernel. They need no variant. */
	u32 ring_size; /* a power of two */
	u32 task_ring_size;
	u32 ring_count; /* for calls */
	u32 record_limit;
	u32 piece_limit;
	u32 own_pid;
	u32 page_shift;
	u32 perf_hotplug_step;	  /* CPUHP_AP_PERF_ONLINE */
	u32 last_hotplug_step;	  /* CPUHP_AP_ACTIVE */
	u32 interrupt_bits;	  /* of the preemption count */
	s64 preempt_count_offset; /* from a CPU's run queue; 0 if unknown */
	struct point_settings points;
	bool shares_rings;	      /* there can be more CPUs than rings */
	bool may_fault;		      /* the call hooks are sleepable */
	bool hooks_preemptible;	      /* see abi/hook_copies.h */
	bool never;		      /* for code that must be there, and must not run */
	bool uring_passes_completion; /* its hook gets the entry, not three of its fields */
	bool reads_directly;	      /* kernel memory at any address, with no helper */
	u8 rank_count;		      /* of the hooks that have copies */
	u8 least_variant;	      /* that has the sources' programs */

	/* What every variant can do. */
	u64 signals; /* bit n - 1 selects signal n */
	struct mark_settings marks;
	u32 follow;
	bool waits_for_room; /* see abi/pacing.h */
	bool hides_times;    /* only the order of the events matters */
	bool describes_descriptors;
	bool detaches_at_exec;

	char paths_variant[0];
	bool describes_paths;

	char record_variant[0];
	bool describes_details;
	bool describes_tasks; /* the ids and namespaces that calls and signals name */
	bool marks_foreign_pids;
	bool watches_faults;

	char full_variant[0];
	bool counts_only;
	bool measures_cpu_time;
	bool times_calls; /* for those two, or `shortest_call` */
	struct image_settings images;
	u32 scope;
	u32 pid_level;	   /* the depth of spoor's PID namespace */
	u64 pid_namespace; /* its kernel address */
	u64 cgroup_id;
	u64 shortest_call; /* in nanoseconds; faster calls are not recorded */
	struct stack_settings stacks;
};

#define SETTING_OFFSET(name) __builtin_offsetof(struct settings, name)

#define VARIANT_AT(offset)                              \
	(((offset) >= SETTING_OFFSET(paths_variant)) +  \
	 ((offset) >= SETTING_OFFSET(record_variant)) + \
	 ((offset) >= SETTING_OFFSET(full_variant)))

/* The smallest variant that has every setting that is not 0. */
static inline int variant_for(const struct settings *settings)
{
	unsigned long last = sizeof(*settings) - 1;

	while (last && !__builtin_memcmp((const u8 *)settings + last, "", 1))
		last--;
	return VARIANT_AT(last) > settings->least_variant ? VARIANT_AT(last)
							  : settings->least_variant;
}
