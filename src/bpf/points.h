/*
 * Records a point's hit. Hits come in any context, also while the same CPU is writing another, so
 * points have rings of their own: as many as calls have, and a few spare ones.
 */
#pragma once

#include "abi/point_steps.h"
#include "bpf/calls.h"
#include "bpf/kept_calls.h"

#define point_read(to, size, address, user)                        \
	((user) ? bpf_probe_read_user(to, size, (void *)(address)) \
		: bpf_probe_read_kernel(to, size, (void *)(address)))
#define point_read_string(to, size, address, user)                     \
	((user) ? bpf_probe_read_user_str(to, size, (void *)(address)) \
		: bpf_probe_read_kernel_str(to, size, (void *)(address)))

#include "abi/point_run.h"

#define POINT_TURN_LIMIT (1 << 23)
#define CLEARED_AT_ONCE 64
#define COPIED_AT_ONCE 128
#define PLAIN_STEP_LIMIT 7

/* Some tenths of a second, in which the threads that were preempted in the rings get their turn. */
#define PREEMPTED_RING_TRIES (1 << 23)

SHARED_ARRAY(point_rings, sizeof(struct ring));
SHARED_ARRAY(point_steps, sizeof(struct point_step));

struct hit {
	u64 r[POINT_SITE + 1];
	u64 vectors;
	u64 caller;
	u64 failed_address;
	u32 failed_size;
	u32 failed_step;
	u32 retry_from;
	u32 site;
	u32 tid;
	u8 outcome;
	bool is_sample;
	bool is_muted; /* the thread's earlier losses are not in the stream yet */
};

/* A command counts from the moment at which its execve cannot fail. */
static __always_inline bool thread_is_watched(struct task_struct *task, u32 tid)
{
	u8 *flags = thread_flags(tid);

	if (!flags)
		return SETTING(scope) == SCOPE_ALL && !task->pid;
	if (*flags & THREAD_AWAITS_EXEC && task->flags & PF_FORKNOEXEC)
		return false;
	if (SETTING(scope) == SCOPE_THREADS)
		return *flags & THREAD_TRACED;
	return pid_of(task) != SETTING(own_pid) &&
	       (SETTING(scope) == SCOPE_ALL || is_in_cgroup(task));
}

static __always_inline bool hit_is_wanted(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return thread_is_watched(task, tid_of(task));
}

/* Returns false if the thread is not a target. */
static __always_inline bool begin_hit(struct hit *hit, u32 site)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 tid = tid_of(task);

	if (!thread_is_watched(task, tid))
		return false;
	*hit = (struct hit){ .site = site, .tid = tid, .retry_from = ~0U };
	return true;
}

static __always_inline struct point_scratch *scratch_of(struct ring *ring)
{
	return (struct point_scratch *)(ring->data + SETTING(points.scratch));
}

static long take_point_step(u64 turn, struct point_scratch **context)
{
	struct point_scratch *scratch = *context;
	struct point_state *state = &scratch->state;
	const struct point_step *step = bpf_map_lookup_elem(&point_steps, &state->step);

	if (!step)
		return true;
	state->step += point_take_step(state, scratch->data, step);
	return !state->step;
}

/* bpf_loop() costs a tenth of a cheap probe's hit, and many plans have no other steps than these.
 */
static __always_inline void take_plain_steps(struct point_scratch *scratch)
{
	struct point_state *state = &scratch->state;

	for (int i = 0; i < PLAIN_STEP_LIMIT; i++) {
		const struct point_step *step = bpf_map_lookup_elem(&point_steps, &state->step);

		if (!step)
			return;
		if (step->op == POINT_END) {
			state->step += point_end(state, step);
			return;
		}
		if (step->op != POINT_PUT_VALUE)
			return;
		state->step += point_put_value(state, scratch->data, step);
	}
}

static __always_inline bool has_kept_call(const struct point_step *site)
{
	return SETTING(points.kept_words) && site->flags & (SITE_KEEPS_CALL | SITE_TAKES_CALL);
}

static __always_inline void run_site(struct point_scratch *scratch, const struct hit *hit,
				     const struct point_step *site, void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct point_state *state = &scratch->state;

	__builtin_memcpy(state->r, hit->r, sizeof(hit->r));
	state->r[POINT_VECTORS] = hit->vectors;
	state->r[POINT_CONTEXT] = (u64)context;
	state->r[POINT_TID] = hit->tid;
	state->r[POINT_CPU] = scratch->record.task.head.cpu;
	complete_registers(state->r, task, site->flags & SITE_NEEDS_THREAD);
	if (site->flags & SITE_NEEDS_THREAD)
		state->r[POINT_COMM] = (u64)task->comm;
	/* A kretprobe runs after the return. */
	if (has_kept_call(site))
		open_kept_call(state, site, context ? RETURN_SLOT_SIZE : 0);
	/* A read that fails clears its destination. */
	if (site->size > CLEARED_AT_ONCE)
		bpf_probe_read_kernel(scratch->data, point_bound_size(site->size), NULL);
	else
		__builtin_memset((u64 *)scratch->data, 0, CLEARED_AT_ONCE);
	point_begin(state, hit->site, site->size);
	state->retry_from = hit->retry_from;
	if (!context)
		take_plain_steps(scratch);
	if (state->step)
		bpf_loop(POINT_TURN_LIMIT, take_point_step, &scratch, 0);
}

/* Takes and returns an offset from the scratch's piece. */
static __always_inline u64 add_key(struct point_scratch *scratch, u64 used, u16 kind, u64 key)
{
	if (!key)
		return used;
	barrier_var(used);
	*(struct piece *)((u8 *)&scratch->piece + (used > POINT_RECORD_LIMIT ? 0 : used)) =
		(struct piece){ key, .kind = kind };
	return used + sizeof(struct piece);
}

/* Returns the record's size. */
static __always_inline u64 complete_record(struct point_scratch *scratch, const struct hit *hit,
					   u32 point)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct point_record *record = &scratch->record;
	u32 data_size = scratch->state.used;
	u64 used = data_size ? sizeof(struct piece) + RECORD_ALIGN(data_size) : 0;

	*point_word_at(scratch->data, data_size) = 0;
	scratch->piece = (struct piece){ 0, data_size, PIECE_POINT_DATA };
	used = add_key(scratch, used, PIECE_POINT_CALLER, hit->caller);
	if (hit->is_sample && !stacks_are_wanted())
		used = add_key(scratch, used, PIECE_PLACE, hit->r[POINT_SITE]);
	describe_task(&record->task, task, hit->tid);
	record->task.head.kind = RECORD_POINT;
	record->task.head.flags =
		task->flags & PF_EXITING || is_kernel_worker(task) ? POINT_UNTRACKED_TASK : 0;
	record->task.head.time = bpf_ktime_get_ns();
	record->point = point;
	record->instruction_pointer = hit->r[POINT_SITE];
	return sizeof(*record) + used;
}

static __always_inline bool publish_hit(struct ring *ring, u64 size, void *context)
{
	struct record *record = (struct record *)(ring->data + head_offset(ring));

	barrier_var(size);
	if (size > POINT_RECORD_LIMIT || ring_fill(ring) + size > SETTING(ring_size))
		return false;
	if (size <= COPIED_AT_ONCE && ring_fill(ring) + COPIED_AT_ONCE <= SETTING(ring_size))
		__builtin_memcpy(record, &scratch_of(ring)->record, COPIED_AT_ONCE);
	else
		bpf_probe_read_kernel(record, size, &scratch_of(ring)->record);
	record->size = size = append_stack(context, ring, size);
	ring_publish(ring, SETTING(ring_size), size);
	return true;
}

/* The filter runs even if there is no room, so that only wanted hits count as lost. */
static __always_inline u8 fill_point_ring(struct ring *ring, struct hit *hit, void *context)
{
	u32 number = hit->site; /* older verifiers want a key on the stack */
	const struct point_step *site = bpf_map_lookup_elem(&point_steps, &number);
	struct point_scratch *scratch = scratch_of(ring);
	struct point_state *state = &scratch->state;

	if (!site || site->op != POINT_BEGIN)
		return OUTCOME_LOST;
	run_site(scratch, hit, site, context);
	if (state->failed_step) {
		hit->failed_step = state->failed_step;
		hit->failed_address = state->failed_address;
		hit->failed_size = state->failed_size;
		return OUTCOME_NEEDS_PAGE;
	}
	if (has_kept_call(site))
		close_kept_call(state, site);
	if (!state->keep)
		return OUTCOME_HELD;
	if (hit->is_muted ||
	    !publish_hit(ring, complete_record(scratch, hit, site->constant), context))
		return OUTCOME_LOST;
	return OUTCOME_RECORDED;
}

/* User probes and fentry can be preempted on any kernel, but only newer ones offer a remedy. */
static __always_inline void pin_hit(void)
{
	if (SETTING(points.may_pin))
		disable_preemption();
}

static __always_inline void unpin_hit(void)
{
	if (SETTING(points.may_pin))
		enable_preemption();
}

/* `context` is the program's own argument, or NULL for a hit in user space. */
static __always_inline void attempt_hit(struct hit *hit, void *context)
{
	u32 cpu = bpf_get_smp_processor_id();
	u32 index = ring_index(cpu);

	if (!ring_claim(&point_rings, index))
		index = ring_claim_any(
			&point_rings, SETTING(ring_count) + SETTING(points.spare_count),
			SETTING(ring_count) + cpu % SETTING(points.spare_count),
			context || SETTING(points.may_pin) ? 0 : PREEMPTED_RING_TRIES);

	struct ring *ring = bpf_map_lookup_elem(&point_rings, &index);

	hit->outcome = OUTCOME_LOST;
	if (!ring)
		return;
	scratch_of(ring)->record.task.head.cpu = cpu;
	hit->outcome = fill_point_ring(ring, hit, context);
	ring_release(ring);
}

/*
 * Puts the thread's losses into the stream, once a run of hits fits again. Returns false if they
 * are still to be reported. Not for interrupts, which may have cut into the same work.
 */
__noinline int flush_losses(u32 tid)
{
	u8 *flags = thread_flags(tid);

	if (!flags || !(*flags & THREAD_HAS_LOSS))
		return true;

	u32 index = ring_index(bpf_get_smp_processor_id());
	struct ring *ring = bpf_map_lookup_elem(&point_rings, &index);

	if (!ring || ring_fill(ring) >= SETTING(ring_size) / 2 || !report_loss(tid))
		return false;
	*flags &= ~THREAD_HAS_LOSS;
	return true;
}

/* Likewise not for interrupts. */
__noinline int note_lost_hit(u32 tid)
{
	u8 *flags = thread_flags(tid);

	if (flags && !(bpf_get_current_task_btf()->flags & (PF_EXITING | PF_KTHREAD)))
		*flags |= note_loss(tid, 1, 0, 0);
	else
		count_unplaced_loss(1, 0);
	return 0;
}

static __always_inline bool thread_has_loss(u32 tid)
{
	u8 *flags = thread_flags(tid);

	return flags && *flags & THREAD_HAS_LOSS;
}
