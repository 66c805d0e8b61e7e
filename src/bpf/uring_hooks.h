/*
 * The hooks on io_uring. An operation is recorded like a call whose arguments are the fields of its
 * submission entry, so the same descriptions and plans serve.
 */
#pragma once

#include <linux/io_uring.h>

#include "bpf/call_hooks.h"

#define OP_READ_MULTISHOT 49
#define OP_RECV_ZC 58
#define TIMEOUT_MULTISHOT (1U << 6)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct io_submit_link {
	struct io_kiocb *head;
};

struct io_submit_state {
	struct io_submit_link link;
};

struct io_ring_ctx {
	struct io_submit_state submit_state;
	unsigned int flags;
	u32 *sq_array;
	void *sq_sqes;
	unsigned int cached_sq_head;
	unsigned int sq_entries;
};

struct io_cqe {
	u64 user_data;
};

struct io_kiocb {
	u8 opcode;
	struct io_cqe cqe;
	struct io_ring_ctx *ctx;
};

#pragma clang attribute pop

struct operation {
	struct call call;
	u32 global_pid;
	u16 sharers;	/* of a ring and user data */
	bool ambiguous; /* there has been more than one */
	bool reads_again;
};

/* In flight, by request. Repeating ones complete without theirs, so also by ring and user data. */
GROWING_HASH(operations, 32768, u64[2], struct operation);

u64 operation_count;

/* Returns the thread to charge, or 0. The kernel's workers act for their process. */
static __always_inline u32 traced_submitter(struct task_struct *task)
{
	if (is_kernel_worker(task))
		task = task->group_leader;

	u32 tid = tid_of(task);

	return is_traced(task, tid) ? tid : 0;
}

/*
 * The hook gets no pointer to the entry, but it is the last taken, or one before if it is double.
 */
static __always_inline bool read_submission(struct io_kiocb *request, struct io_uring_sqe *entry)
{
	struct io_ring_ctx *ring = request->ctx;
	u32 *order = PEEK(ring, sq_array);

	for (u32 back = 1; back <= 2; back++) {
		u32 index = (ring->cached_sq_head - back) & (ring->sq_entries - 1);

		if (order)
			bpf_probe_read_kernel(&index, sizeof(index), order + index);
		if (ring->flags & IORING_SETUP_SQE128)
			index *= 2;
		bpf_probe_read_kernel(entry, sizeof(*entry),
				      PEEK(ring, sq_sqes) + (u64)index * sizeof(*entry));
		if (entry->opcode == request->opcode && entry->user_data == request->cqe.user_data)
			return true;
	}
	return false;
}

static __always_inline bool repeats(const struct io_uring_sqe *entry)
{
	switch (entry->opcode) {
	case IORING_OP_POLL_ADD:
		return entry->len & IORING_POLL_ADD_MULTI;
	case IORING_OP_ACCEPT:
		return entry->ioprio & IORING_ACCEPT_MULTISHOT;
	case IORING_OP_RECV:
	case IORING_OP_RECVMSG:
		return entry->ioprio & IORING_RECV_MULTISHOT;
	case IORING_OP_TIMEOUT:
		return entry->timeout_flags & TIMEOUT_MULTISHOT;
	default:
		return entry->opcode == OP_READ_MULTISHOT || entry->opcode == OP_RECV_ZC;
	}
}

/* Such an operation may wait for an earlier one to fill its buffer. */
static __always_inline bool sends_data(u8 opcode)
{
	return opcode == IORING_OP_WRITE || opcode == IORING_OP_WRITE_FIXED ||
	       opcode == IORING_OP_WRITEV || opcode == IORING_OP_SEND ||
	       opcode == IORING_OP_SEND_ZC;
}

static __always_inline void share_user_data(struct operation *operation, u64 ring, u64 user_data)
{
	u64 key[2] = { ring, user_data };
	struct operation *other = bpf_map_lookup_elem(&operations, key);

	if (other) {
		other->sharers++;
		other->ambiguous = true;
	} else {
		bpf_map_update_elem(&operations, key, operation, BPF_ANY);
	}
}

/* Returns false if the operation is not traced. */
static __always_inline bool prepare_operation(struct operation *operation, u32 opcode)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct call *call = &operation->call;

	call->tid = traced_submitter(task);
	call->abi = abi_of(task);
	call->slot = URING_FIRST_SLOT + (opcode < URING_SLOTS ? opcode : URING_SLOTS - 1);
	call->kind = RECORD_URING_SUBMIT;
	call->bad_addresses = BAD_ADDRESS_LIMIT;
	if (!call->tid || !(plans_of(call->abi, call->slot)->actions & CALL_SELECTED))
		return false;
	call->number = __sync_fetch_and_add(&operation_count, 1);
	operation->global_pid = task->tgid;
	return true;
}

SEC("tp_btf/io_uring_submit_req")
int on_uring_submit(u64 *context)
{
	use_thread_stack(context);

	struct io_kiocb *request = (struct io_kiocb *)context[0];
	struct operation operation = {};
	struct call *call = &operation.call;
	struct io_uring_sqe entry = {};
	u64 key[2] = { (u64)request };

	if (!prepare_operation(&operation, request->opcode) || !read_submission(request, &entry))
		return 0;
	call->args[0] = (u32)entry.fd | (entry.flags & IOSQE_FIXED_FILE ? URING_FIXED_FILE : 0);
	call->args[1] = entry.addr;
	call->args[2] = entry.len;
	call->args[3] = entry.off;
	call->args[4] = entry.rw_flags;
	call->args[5] = entry.file_index | (u64)entry.flags << 32 | (u64)entry.ioprio << 48;
	call->stack_pointer = entry.addr3;
	call->instruction_pointer = entry.user_data;
	call->plan = plans_of(call->abi, call->slot)->entry;

	/* The request's last use skipped its completion. The same number tells the reader so. */
	const struct operation *skipped = bpf_map_lookup_elem(&operations, key);

	if (skipped)
		call->number = skipped->call.number;
	attempt_record(call);
	if (call->outcome == OUTCOME_LOST)
		count_unplaced_loss(1, 0);
	operation.reads_again =
		call->outcome == OUTCOME_RECORDED_COLD ||
		(sends_data(entry.opcode) &&
		 (request->ctx->submit_state.link.head || entry.flags & IOSQE_IO_DRAIN));
	operation.sharers = repeats(&entry);
	bpf_map_update_elem(&operations, key, &operation, BPF_ANY);
	if (operation.sharers)
		share_user_data(&operation, (u64)request->ctx, entry.user_data);
	return 0;
}

/* Finds what has completed, and forgets it if this was its last completion. */
static __always_inline bool take_operation(struct operation *operation, u64 ring, u64 request,
					   u64 user_data)
{
	u64 own_key[2] = { request }, shared_key[2] = { ring, user_data };
	const struct operation *found =
		bpf_map_lookup_elem(&operations, request ? own_key : shared_key);

	if (!found)
		return false;
	*operation = *found;
	if (!request)
		return true;
	bpf_map_delete_elem(&operations, own_key);

	struct operation *shared =
		operation->sharers ? bpf_map_lookup_elem(&operations, shared_key) : NULL;

	if (shared && !--shared->sharers)
		bpf_map_delete_elem(&operations, shared_key);
	return true;
}

SEC("tp_btf/io_uring_complete")
int on_uring_complete(u64 *context)
{
	use_thread_stack(context);

	struct io_kiocb *request = (struct io_kiocb *)context[1];
	struct io_uring_cqe done = {};
	struct operation operation = {};
	struct call *call = &operation.call;

	if (SETTING(uring_passes_completion))
		bpf_probe_read_kernel(&done, sizeof(done), (void *)context[2]);
	else
		done = (struct io_uring_cqe){ context[2], context[3], context[4] };
	if (done.flags & IORING_CQE_F_NOTIF)
		return 0;

	bool known = take_operation(&operation, context[0], (u64)request, done.user_data);

	if (known && operation.ambiguous) {
		known = false;
		call->number = __sync_fetch_and_add(&operation_count, 1);
		call->plan = 0;
	} else if (known && call->outcome == OUTCOME_LOST) {
		return 0;
	} else if (!known && (!request || !prepare_operation(&operation, PEEK(request, opcode)))) {
		return 0;
	}

	struct task_struct *task = bpf_get_current_task_btf();
	const struct call_plans *plans = plans_of(call->abi, call->slot);
	bool readable = known && (u32)task->tgid == operation.global_pid;
	bool last = request || !known;

	/* An unknown one was refused before the other hook, or submitted before tracing began. */
	if (!known || (readable && operation.reads_again)) {
		call->flags = known ? ENTRY_REREAD : ENTRY_LATE;
		call->instruction_pointer = done.user_data;
		attempt_record(call);
	}
	call->kind = RECORD_URING_COMPLETE;
	call->flags = last ? 0 : RETURN_MORE;
	call->result = done.res;
	call->extra = (struct piece){ call->number, .kind = PIECE_OPERATION };
	call->plan = !readable ? 0 : done.res < 0 ? plans->failure : plans->success;
	attempt_record(call);
	if (call->outcome == OUTCOME_LOST)
		count_unplaced_loss(!last || !known, last && known);
	return 0;
}

/* A completion that finds the program's queue full passes no hook that knows its request. */
SEC("tp_btf/io_uring_cqe_overflow")
int on_uring_overflow(u64 *context)
{
	if (traced_submitter(bpf_get_current_task_btf()))
		__sync_fetch_and_add(&counters.overflowed_completions, 1);
	return 0;
}
