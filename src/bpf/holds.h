/*
 * Notices, and the one way to make a thread wait for the answer.
 *
 * A hook that sends a notice notes how far the ring must be read. The thread waits for that at the
 * end of its system call, or where that hook cannot sleep, in the probe on the dynamic loader. BPF
 * cannot sleep on demand, so it spins, giving way to others. It watches the task that is to answer,
 * and goes on as soon as that is stopped or dead, or has stalled.
 */
#pragma once

#include "bpf/kernel_files.h"
#include "bpf/spoor_task.h"
#include "bpf/threads.h"

#define HOLD_ROUND_LIMIT (1U << 23)
#define YIELDS_PER_ROUND 8
#define IDLE_TURNS_PER_ROUND 1024

/* Nanoseconds for which the answering task may get no CPU time. */
#define STALL_LIMIT 80000000ULL
#define STALL_LIMIT_IF_QUEUED 1000000000ULL

#define JOBCTL_TRAP_STOP (1 << 19)

SHARED_ARRAY(image_control, sizeof(struct image_control));

/* User space sizes these. */
RING_BUFFER(watcher_notices, 4096);
RING_BUFFER(guard_notices, 4096);

MAP(holds, LRU_HASH, 1, u32, struct hold);

static struct task_struct *(*const task_from_pid)(s32 pid) = (void *)CALL_TASK_FROM_PID;
static void (*const release_task)(struct task_struct *task) = (void *)CALL_TASK_RELEASE;

enum spinning {
	SPIN_UNYIELDING,
	SPIN_IN_PROBE,
	SPIN_AFTER_CALL,
};

struct wait {
	u64 position;
	u64 cpu_time; /* of the answering task */
	u64 since;    /* that last grew */
	u32 channel;
	bool is_released;
};

static __always_inline struct image_control *images_control(void)
{
	u32 first = 0;

	return bpf_map_lookup_elem(&image_control, &first);
}

static __always_inline struct channel_state *state_of(struct image_control *control, u32 channel)
{
	return channel == CHANNEL_GUARD ? &control->channels[CHANNEL_GUARD]
					: &control->channels[CHANNEL_WATCHER];
}

static __always_inline u64 ring_position(u32 channel, u32 which)
{
	return channel == CHANNEL_GUARD ? bpf_ringbuf_query(&guard_notices, which)
					: bpf_ringbuf_query(&watcher_notices, which);
}

static __always_inline u64 cpu_time_of(u64 task)
{
	return BPF_CORE_READ((struct task_struct *)task, se.sum_exec_runtime);
}

/* Run by the thread that answers on a channel. */
SEC("?raw_tp")
int note_answerer(u64 *context)
{
	struct image_control *control = images_control();

	if (control) {
		struct channel_state *state = state_of(control, context[0]);

		state->process = bpf_get_current_task_btf()->tgid;
		state->stalled_at = ~0ULL;
		state->task = bpf_get_current_task();
	}
	return 0;
}

SEC("?raw_tp")
int note_bare_process(u64 *context)
{
	struct image_control *control = images_control();

	if (control) {
		control->bare_address = context[0];
		control->bare_process = bpf_get_current_task_btf()->tgid;
	}
	return 0;
}

static __always_inline void count_lost_notice(u32 channel)
{
	struct image_control *control = images_control();

	if (control)
		__sync_fetch_and_add(&state_of(control, channel)->lost, 1);
}

static __always_inline bool is_wanted(const struct image_control *control, u32 kind)
{
	return SETTING(images.sends_notices) && control && control->wanted >> kind & 1;
}

/* Global, so that it is verified once. Returns whether the thread is to wait. */
__noinline int may_hold(u32 channel, u32 kind, u32 real_time_priority)
{
	struct image_control *control = images_control();

	if (!control || !(control->held >> (kind & 31) & 1))
		return false;

	struct channel_state *state = state_of(control, channel);

	if (!state->task || task_is_stopped(state->task, state->process) ||
	    cpu_time_of(state->task) == state->stalled_at)
		return false;
	if (real_time_priority > control->real_time_priority)
		control->real_time_priority = real_time_priority;
	__sync_fetch_and_add(&state->pending, 1);
	return true;
}

/* After the notice is submitted. */
__noinline int note_hold(u32 channel, u32 key, u32 tid)
{
	struct hold *earlier = bpf_map_lookup_elem(&holds, &key), hold = {};
	u64 position = ring_position(channel, BPF_RB_PROD_POS);

	if (earlier)
		hold = *earlier;
	hold.tid = tid;
	if (channel == CHANNEL_GUARD)
		hold.positions[CHANNEL_GUARD] = position;
	else
		hold.positions[CHANNEL_WATCHER] = position;
	if (bpf_map_update_elem(&holds, &key, &hold, BPF_ANY))
		count_lost_notice(channel);
	return 0;
}

/* Its head is filled in. Returns whether the thread is to wait. The caller has pinned it. */
static __always_inline bool submit_notice(struct image_notice *notice, u32 channel,
					  struct task_struct *task)
{
	bool is_held = notice->is_held = may_hold(channel, notice->kind, task->rt_priority);

	bpf_ringbuf_submit(notice, BPF_RB_FORCE_WAKEUP);
	if (is_held)
		note_hold(channel, task->pid, tid_of(task));
	return is_held;
}

static __always_inline void begin_notice(struct image_notice *notice, struct task_struct *task)
{
	__builtin_memset(notice, 0, sizeof(*notice));
	notice->mapping.head.kind = RECORD_MAPPING;
	notice->mapping.head.time = bpf_ktime_get_ns();
	notice->mapping.head.pid = pid_of(task);
	notice->mapping.head.tid = tid_of(task);
	notice->mapping.fd = -1;
}

/* Tells the watcher of something other than a mapping. Returns whether the thread is to wait. */
static __always_inline bool notify(struct task_struct *task, u32 kind, u32 detail, u64 subject)
{
	if (!is_wanted(images_control(), kind))
		return false;

	struct image_notice *notice = bpf_ringbuf_reserve(&watcher_notices, sizeof(*notice), 0);

	if (!notice) {
		count_lost_notice(CHANNEL_WATCHER);
		return false;
	}
	begin_notice(notice, task);
	notice->kind = kind;
	notice->detail = detail;
	notice->subject = subject;
	return submit_notice(notice, CHANNEL_WATCHER, task);
}

/*
 * Looking a page up reschedules, also in a kernel that is not preemptible. Older verifiers check
 * this even in a program that never gets here.
 */
static __always_inline void yield_to_others(struct task_struct *task, u64 address)
{
	u8 byte;

	for (int i = 0; i < YIELDS_PER_ROUND && may_sleep(); i++)
		bpf_copy_from_user_task(&byte, 1, (void *)address, task, 0);
}

/*
 * A task that waits for a CPU, a disk or a grace period will get its turn, unless held threads are
 * in its way. The guard outranks them all, and one that cannot yield leaves it another CPU.
 */
static __always_inline u64 stall_limit(struct task_struct *held, u32 channel,
				       const struct channel_state *state)
{
	u32 sleep = PEEK((struct task_struct *)state->task, __state);
	bool is_queued =
		channel == CHANNEL_GUARD
			? state->unyielding <= 1
			: !held->rt_priority && !(sleep & (TASK_INTERRUPTIBLE | TASK_WAKEKILL));

	return is_queued ? STALL_LIMIT_IF_QUEUED : STALL_LIMIT;
}

static __always_inline bool is_being_paused(struct task_struct *task, int pauser)
{
	return task->jobctl & JOBCTL_TRAP_STOP && pid_of(task->parent) == (u32)pauser;
}

static __always_inline bool is_over(struct wait *wait)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct image_control *control = images_control();

	wait->is_released = ring_position(wait->channel, BPF_RB_CONS_POS) >= wait->position ||
			    is_being_killed(task);
	if (wait->is_released || !control)
		return true;

	struct channel_state *state = state_of(control, wait->channel);
	u64 now = bpf_ktime_get_ns(), cpu_time = cpu_time_of(state->task);

	if (wait->channel == CHANNEL_WATCHER && is_being_paused(task, control->pauser)) {
		control->paused_at = now;
		return wait->is_released = true;
	}
	if (cpu_time != wait->cpu_time) {
		wait->cpu_time = cpu_time;
		wait->since = now;
	}
	return !state->task || task_is_stopped(state->task, state->process) ||
	       now - wait->since > stall_limit(task, wait->channel, state);
}

static long do_nothing(u64 turn, void *nothing)
{
	return false;
}

static long is_over_after_yielding(u64 round, struct wait *wait)
{
	struct task_struct *task = bpf_get_current_task_btf();

	/* Yielding takes the lock on the mappings, which arming needs for each site. */
	if (SETTING(hooks_preemptible))
		bpf_loop(IDLE_TURNS_PER_ROUND, do_nothing, NULL, 0);
	else
		yield_to_others(task, user_registers_of(task)->sp);
	return is_over(wait);
}

static long is_over_after_yielding_elsewhere(u64 round, struct wait *wait)
{
	struct image_control *control = images_control();
	struct task_struct *bare =
		SETTING(images.has_bare_process) && control && control->bare_process
			? task_from_pid(control->bare_process)
			: NULL;

	if (!bare)
		return is_over_after_yielding(round, wait);
	yield_to_others(bare, control->bare_address);
	release_task(bare);
	return is_over(wait);
}

static long is_over_now(u64 round, struct wait *wait)
{
	return is_over(wait);
}

static __always_inline bool spin_until_answered(u32 channel, enum spinning spinning)
{
	bool yields = spinning != SPIN_UNYIELDING;
	struct image_control *control = images_control();
	u32 key = bpf_get_current_pid_tgid();
	struct hold *hold = bpf_map_lookup_elem(&holds, &key);

	if (!control || !hold)
		return true;

	struct channel_state *state = state_of(control, channel);
	struct wait wait = { channel == CHANNEL_GUARD ? hold->positions[CHANNEL_GUARD]
						      : hold->positions[CHANNEL_WATCHER],
			     .since = bpf_ktime_get_ns(), channel };

	/* There the answering task, which is real-time, comes first once the hook has ended. */
	if (!wait.position || (!yields && state->only_cpu == (s32)bpf_get_smp_processor_id()))
		return true;
	hold->is_waiting = channel == CHANNEL_WATCHER;
	__sync_fetch_and_add(&state->unyielding, !yields);
	bpf_loop(HOLD_ROUND_LIMIT,
		 spinning == SPIN_AFTER_CALL ? is_over_after_yielding_elsewhere
		 : yields		     ? is_over_after_yielding
					     : is_over_now,
		 &wait, 0);
	__sync_fetch_and_add(&state->unyielding, -(s64)!yields);
	if (!wait.is_released) {
		state->stalled_at = wait.cpu_time;
		state->given_up_at = bpf_ktime_get_ns();
	}
	if (!(hold = bpf_map_lookup_elem(&holds, &key)))
		return wait.is_released;
	hold->is_waiting = false;
	if (channel == CHANNEL_GUARD)
		hold->positions[CHANNEL_GUARD] = 0;
	else
		hold->positions[CHANNEL_WATCHER] = 0;
	return wait.is_released;
}

/* Global, so that it is verified once. Returns false if the thread has given up. */
__noinline int await_answer(u32 channel)
{
	return spin_until_answered(channel, SPIN_IN_PROBE);
}

/* A probe's program may not look up tasks. */
__noinline int await_answer_after_call(u32 channel)
{
	return spin_until_answered(channel, SPIN_AFTER_CALL);
}

/* The verifier wants it apart from all that may sleep. */
__noinline int await_guard_without_yielding(void)
{
	return spin_until_answered(CHANNEL_GUARD, SPIN_UNYIELDING);
}

/*
 * At the end of a system call. Arming waits for grace periods, which a thread that cannot be
 * preempted would hold up. The guard needs none, and answers from another CPU. Returns whether the
 * thread has given up on the watcher.
 */
static __always_inline bool await_answers(void)
{
	struct image_control *control = SETTING(images.sends_notices) ? images_control() : NULL;

	if (control && control->channels[CHANNEL_GUARD].pending) {
		if (may_sleep())
			await_answer_after_call(CHANNEL_GUARD);
		else
			await_guard_without_yielding();
	}
	return control && may_sleep() && control->channels[CHANNEL_WATCHER].pending &&
	       !await_answer_after_call(CHANNEL_WATCHER);
}
