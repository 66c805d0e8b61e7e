/*
 * Marks that are system calls, and the requests of spoor/trace.h. All are seen as the call returns,
 * when the kernel has touched the bytes. Writes are not looked at until a file for marks is open.
 */
#pragma once

#include "abi/mark_buffer.h"
#include "bpf/cold_marks.h"

#define PR_SET_NAME 15
#define PR_SET_MM 35
#define LOWEST_ADDRESS 4096
#define O_ACCMODE 3
#define TRACEFS_MAGIC 0x74726163
#define SIGCHLD 17
#define ANSWER_SPINS (1 << 20)

struct super_block___marks {
	u32 s_dev;
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} mark_requests SEC(".maps");

static __always_inline bool may_mark(const struct call_plans *plans)
{
	return plans->mark_role && (plans->mark_role < ROLE_WRITE || mark_state.watches_writes);
}

static __always_inline bool send_request(u32 tid, u64 what, u64 address, u64 number)
{
	struct mark_request request = {
		.task.head.time = bpf_ktime_get_ns(),
		.what = what,
		.address = address,
		.number = number,
	};

	describe_task(&request.task, bpf_get_current_task_btf(), tid);
	if (bpf_ringbuf_output(&mark_requests, &request, sizeof(request), BPF_RB_NO_WAKEUP))
		return false;
	ring_doorbell();
	return true;
}

static long is_answered(u64 spin, void *nothing)
{
	return bpf_get_current_task_btf()->pending.signal.sig[0] >> (SIGCHLD - 1) & 1;
}

/*
 * A signal is the only answer that a hook can give without writing to the program's memory. The
 * kernel may send it from an interrupt, and the thread will look for it just once.
 */
static __always_inline void take_request(const struct call *call)
{
	u64 what = call->args[1] & 0xff;

	if (call->args[1] >> 8 != SPOOR_LAYOUT_VERSION)
		what = REQUEST_OTHER_VERSION;
	if (what != SPOOR_ASK && !send_request(call->tid, what, call->args[2], call->args[3]))
		return count_unplaced_loss(1, 0);
	if (what > SPOOR_JOIN || (what != SPOOR_JOIN && mark_state.refuses))
		return;
	if (what == SPOOR_JOIN)
		mark_state.watches_names = true;
	if (bpf_send_signal_thread(SIGCHLD))
		return count_unplaced_loss(1, 0);
	bpf_loop(ANSWER_SPINS, is_answered, NULL, 0);
}

/* Returns an enum mark_origin, or 0 for any other file. Global, so that it is verified once. */
__noinline int marker_behind(u32 descriptor)
{
	struct file *file = file_of(bpf_get_current_task_btf(), descriptor);
	struct inode *inode = PEEK(file, f_inode);
	struct super_block *filesystem = PEEK(inode, i_sb);
	u64 name[2] = {};

	if (settings.marks.marker_inode && PEEK(inode, i_ino) == settings.marks.marker_inode &&
	    PEEK((struct super_block___marks *)filesystem, s_dev) == settings.marks.marker_device)
		return ORIGIN_MARKER;
	if (PEEK(filesystem, s_magic) != TRACEFS_MAGIC)
		return 0;
	bpf_probe_read_kernel_str(name, sizeof(name), PEEK(PEEK(file, f_path.dentry), d_name.name));
	/* "trace_ma" and "rker" */
	return name[0] == 0x616d5f6563617274 && name[1] == 0x72656b72 ? ORIGIN_TRACE_MARKER : 0;
}

static __always_inline u32 *latest_marker_descriptor(void)
{
	u64 slot = bpf_get_current_task_btf()->tgid;

	barrier_var(slot);
	return &mark_state.marker_descriptors[slot & (MARKER_WRITER_SLOTS - 1)];
}

static __always_inline bool describe_mark(struct call *call, u32 origin, u64 vector_length,
					  u64 size)
{
	u32 descriptor = call->args[0];

	call->number = origin;
	call->args[MARKING_ADDRESS] = call->args[1];
	call->args[MARKING_VECTOR_LENGTH] = vector_length;
	call->args[MARKING_SIZE] =
		origin == ORIGIN_MARKER || size < MARKING_SIZE_LIMIT ? size : MARKING_SIZE_LIMIT;
	call->args[MARKING_DESCRIPTOR] = descriptor;
	call->args[MARKING_FILE_INODE] = 0;
	if (!settings.may_fault && origin == ORIGIN_PRCTL)
		note_file_if_cold(call);
	return true;
}

static __always_inline bool prctl_marks(struct call *call)
{
	u32 option = call->args[0];

	if (option == SPOOR_MAGIC)
		take_request(call);
	else if (option == PR_SET_NAME && mark_state.watches_names)
		send_request(call->tid, REQUEST_RENAME, 0, 0);
	else if (option == PR_SET_MM && call->args[1] >= LOWEST_ADDRESS &&
		 result_is_error(call->result))
		return describe_mark(call, ORIGIN_PRCTL, 0, call->args[2]);
	return false;
}

/* The kernel refuses trace_marker while its own tracing is off, and cuts long writes. */
static __always_inline bool write_marks(struct call *call, bool is_vector)
{
	u32 origin = marker_behind(call->args[0]);
	u64 size = origin == ORIGIN_TRACE_MARKER && !is_vector ? call->args[2] : call->result;

	if (!origin || (s64)size <= 0)
		return false;
	if (origin == ORIGIN_MARKER) {
		mark_state.marker_written = true;
		*latest_marker_descriptor() = call->args[0] + 1;
	}
	return describe_mark(call, origin, is_vector ? call->args[2] : 0, size);
}

/* This ends a line that has no newline. */
static __always_inline bool close_marks(struct call *call, u32 descriptor)
{
	u32 *latest = latest_marker_descriptor();

	if (call->result < 0 || *latest != descriptor + 1)
		return false;
	*latest = 0;
	call->args[0] = descriptor;
	return describe_mark(call, ORIGIN_MARKER_CLOSED, 0, 0);
}

static __always_inline void watch_opened(const struct call *call, u32 role)
{
	u64 flags = role == ROLE_OPEN ? call->args[1] : call->args[2];

	if (!mark_state.watches_writes && call->result >= 0 &&
	    (role == ROLE_OPEN_ANY || flags & O_ACCMODE) && marker_behind(call->result))
		mark_state.watches_writes = true;
}

/* Returns true if the call, which has returned, has become a RECORD_MARKING_CALL. */
__noinline int turn_into_mark(struct call *call, u32 role)
{
	if (!call)
		return false;
	if (role == ROLE_PRCTL)
		return prctl_marks(call);
	if (role >= ROLE_CLOSE)
		return close_marks(call, role == ROLE_CLOSE ? call->args[0] : call->args[1]);
	if (role >= ROLE_WRITE)
		return write_marks(call, role == ROLE_WRITE_VECTOR);
	watch_opened(call, role);
	return false;
}

/* Returns the thread's new flags. */
static __always_inline u32 record_mark(struct call *call, const struct call_plans *plans, u32 flags)
{
	if (!turn_into_mark(call, plans->mark_role))
		return flags;
	mark_state.has_calls = true;
	call->kind = RECORD_MARKING_CALL;
	call->plan = plans->mark_plan;
	call->flags = call->hold = 0;
	if (flags & THREAD_HAS_LOSS && call_ring_has_room() && report_loss(call->tid))
		flags &= ~THREAD_HAS_LOSS;
	if (flags & THREAD_HAS_LOSS || record_call(call) == OUTCOME_LOST)
		flags |= note_loss(call->tid, call->number != ORIGIN_MARKER_CLOSED, 0, 0);
	return flags;
}
