/* Marks that are system calls, and the requests of spoor/trace.h; see abi/mark_rules.h. */
#pragma once

#include "bpf/cold_marks.h"
#include "bpf/spoor_task.h"

#define TRACEFS_MAGIC 0x74726163
#define SIGCHLD 17
#define ANSWER_SPINS (1 << 20)

RING_BUFFER(mark_requests, 1 << 16);

static __always_inline bool send_request(const struct call *call, u64 what)
{
	struct mark_request request = {
		.task.head.time = bpf_ktime_get_ns(),
		.what = what,
		.version = call->args[1] >> 8,
		.address = call->args[2],
		.number = call->args[3],
		.descriptor = call->args[4],
	};

	describe_task(&request.task, bpf_get_current_task_btf(), call->tid);
	/* A record that is left unfinished would hold back the requests of other threads. */
	pin();

	bool sent =
		!bpf_ringbuf_output(&mark_requests, &request, sizeof(request), BPF_RB_NO_WAKEUP);

	unpin();
	if (sent)
		ring_doorbell();
	return sent;
}

static long is_answered(u64 spin, void *nothing)
{
	return bpf_get_current_task_btf()->pending.signal.sig[0] >> (SIGCHLD - 1) & 1;
}

/*
 * A signal is the only answer that a hook can give without writing to the program's memory. The
 * kernel may send it from an interrupt, and the thread will look for it just once.
 */
static __always_inline bool answer(const struct call *call)
{
	if (bpf_send_signal_thread(SIGCHLD))
		return false;
	bpf_loop(ANSWER_SPINS, is_answered, NULL, 0);
	return true;
}

/* Returns an enum mark_origin, or 0 for any other file. Global, so that it is verified once. */
__noinline int origin_behind(u32 descriptor)
{
	struct file *file = file_of(bpf_get_current_task_btf(), descriptor);
	struct dentry *dentry = PEEK(file, f_path.dentry);
	u64 name[3] = {};

	if (bpf_probe_read_kernel_str(name, sizeof(name), PEEK(dentry, d_name.name)) <= 1)
		return 0;
	if (name[0] == SETTING(marks.marker_name[0]) && name[1] == SETTING(marks.marker_name[1]) &&
	    name[2] == SETTING(marks.marker_name[2]))
		return ORIGIN_MARKER;
	/* "trace_ma" and "rker" */
	return name[0] == 0x616d5f6563617274 && name[1] == 0x72656b72 &&
			       PEEK(PEEK(PEEK(file, f_inode), i_sb), s_magic) == TRACEFS_MAGIC
		       ? ORIGIN_TRACE_MARKER
		       : 0;
}

static __always_inline u32 *latest_marker_descriptor(const struct call *call)
{
	u64 slot = bpf_get_current_task_btf()->tgid;

	barrier_var(slot);
	return &mark_state.marker_descriptors[slot & (MARKER_WRITER_SLOTS - 1)];
}

/* Global, so that it has a frame of its own. */
__noinline int reader_is_stopped(void)
{
	return spoor_is_stopped();
}

#define MARK_STATE mark_state
#define marker_behind(call, descriptor) origin_behind(descriptor)
#define read_memory(call, to, size, address) (!fetch_read(to, size, address))
#define lose_request(call) count_unplaced_loss(1, 0)
typedef struct call marking_call;

#include "abi/mark_rules.h"

/* Global, so that it is verified once. */
__noinline int prepare_mark(struct call *call, u32 role)
{
	if (!call || !turn_into_mark(call, role))
		return false;
	if (call->number != ORIGIN_PRCTL)
		return true;

	const u32 *has_sleeper = may_sleep() ? sleeper_mark() : NULL;

	if (!has_sleeper || *has_sleeper)
		note_file_if_cold(call);
	return true;
}

/* Returns the thread's new flags. */
static __always_inline u32 record_mark(struct call *call, const struct call_plans *plans, u32 flags)
{
	if (flags & THREAD_HAS_LOSS && call_ring_has_room() && report_loss(call->tid))
		flags &= ~THREAD_HAS_LOSS;
	/* Its marks in the buffer would overtake the count. */
	if (flags & THREAD_HAS_LOSS && is_request(call->args, SPOOR_JOIN))
		return flags;
	if (!prepare_mark(call, plans->mark_role))
		return flags;

	call->kind = RECORD_MARKING_CALL;
	call->plan = plans->mark_plan;
	call->flags = call->hold = 0;
	if (flags & THREAD_HAS_LOSS || record_call(call) == OUTCOME_LOST) {
		flags |= note_loss(call->tid, call->number != ORIGIN_MARKER_CLOSED, 0, 0);
		mark_state.has_losses = true;
	}
	return flags;
}

/* Global, so that the arguments are not in the hook's frame. */
__noinline int hides_call(u32 abi, u32 slot)
{
	u64 args[CALL_ARG_COUNT];

	read_arguments(args, abi, user_registers_of(bpf_get_current_task_btf()));
	return is_hidden_call(plans_of(abi, slot), args);
}
