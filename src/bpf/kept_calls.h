/*
 * A return probe shows parameters as they were passed. A plan at the function's entry puts those
 * words into a table, and the one at the return takes them out.
 *
 * A call is known by its frame, not its thread, so it may recurse, be interrupted by a signal, or
 * move to another thread with its coroutine. One that is left by longjmp or an exception stays in
 * the table, until the next call in that frame replaces it or it is the oldest.
 */
#pragma once

#include "abi/point_steps.h"
#include "bpf/threads.h"

#define FINGERPRINT_FACTOR 0x9e3779b97f4a7c15ULL

/* User space sizes it, and its values. */
MAP(kept_calls, LRU_HASH, 1, struct call_key, u64);

/* The start of Go's runtime.g. */
struct goroutine_stack {
	u64 low;
	u64 high;
};

/* A goroutine's stack moves, so its frames are counted from the top. */
static __always_inline void identify_in_goroutine(struct call_key *call, u64 goroutine)
{
	struct goroutine_stack stack;

	if (bpf_probe_read_user(&stack, sizeof(stack), (void *)goroutine) ||
	    call->frame < stack.low || call->frame > stack.high)
		return;
	call->goroutine = goroutine;
	call->frame = stack.high - call->frame;
}

/*
 * A function returns with the callee-saved registers of its entry. That tells apart two calls in
 * one frame, as when coroutines take turns on one stack. Go saves none.
 */
static __always_inline u64 fingerprint_of(const struct point_state *state, bool is_go)
{
	u64 sum = state->call.function + state->call.frame;

	for (int i = 0; i < POINT_FIRST_TEMPORARY && !is_go; i++) {
		if (CALLEE_SAVED_REGISTERS >> i & 1)
			sum = sum * FINGERPRINT_FACTOR + state->r[i];
	}
	return sum;
}

/* Before a site's steps. `popped` is what the return has taken off the stack already. */
static __always_inline void open_kept_call(struct point_state *state, const struct point_step *site,
					   u32 popped)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct kept_call *kept = &state->kept;
	u32 size = __builtin_offsetof(struct kept_call, words) + 8 * SETTING(points.kept_words);
	bool takes = site->flags & SITE_TAKES_CALL;

	state->call = (struct call_key){ site->constant, task->tgid, state->r[POINT_SITE],
					 .frame = state->r[POINT_RSP] - (takes ? popped : 0) };
	if (site->a)
		identify_in_goroutine(&state->call, state->r[site->a]);

	u64 fingerprint = fingerprint_of(state, site->a);

	if (takes) {
		bpf_probe_read_kernel(kept, size, bpf_map_lookup_elem(&kept_calls, &state->call));
		if (kept->fingerprint != fingerprint)
			kept->room = 0;
		return;
	}
	kept->fingerprint = fingerprint;
	kept->tid = task->pid;
	kept->room = SETTING(points.kept_words);
	__builtin_memset(kept->known, 0, sizeof(kept->known));
}

/* After the steps have run for the last time. */
static __always_inline void close_kept_call(struct point_state *state,
					    const struct point_step *site)
{
	if (site->flags & SITE_KEEPS_CALL
		    ? bpf_map_update_elem(&kept_calls, &state->call, &state->kept, BPF_ANY)
		    : state->kept.room)
		bpf_map_delete_elem(&kept_calls, &state->call);
}

struct fork_ids {
	u32 parent;
	u32 parent_tid;
	u32 child;
};

static long inherit_call(void *map, const struct call_key *key, struct kept_call *kept,
			 struct fork_ids *fork)
{
	struct call_key call = *key;

	/* The lookup makes the parent's call recent, so that copies never push it out. */
	if (call.process != fork->parent || kept->tid != fork->parent_tid ||
	    !bpf_map_lookup_elem(&kept_calls, &call))
		return 0;
	call.process = fork->child;
	if (bpf_map_update_elem(&kept_calls, &call, kept, BPF_ANY))
		return 0;
	kept = bpf_map_lookup_elem(&kept_calls, &call);
	if (kept)
		kept->tid = fork->child;
	return 0;
}

/* A child returns from the calls that its parent's thread was in. */
SEC("?tp_btf/sched_process_fork")
int inherit_kept_calls(u64 *context)
{
	use_thread_stack(context);

	struct task_struct *parent = (struct task_struct *)context[0];
	struct task_struct *child = (struct task_struct *)context[1];
	struct fork_ids fork = { parent->tgid, parent->pid, child->tgid };

	if (fork.child != fork.parent && is_traced(parent, tid_of(parent)))
		bpf_for_each_map_elem(&kept_calls, inherit_call, &fork, 0);
	return 0;
}
