/* Builds the record of a call's entry or exit in its CPU's ring. */
#pragma once

#include "bpf/early_entries.h"
#include "bpf/rings.h"
#include "bpf/timing.h"

#define FETCH_OFFSET_LIMIT ((u64)SETTING(ring_size) + SETTING(record_limit))
#define FETCH_PIECE_LIMIT ((u64)SETTING(piece_limit) + 1)
#define fetch_read(to, size, address) bpf_probe_read_user(to, size, (void *)(address))
#define fetch_read_string(to, size, address) bpf_probe_read_user_str(to, size, (void *)(address))

static __always_inline bool fetch_descriptor(struct fetch_state *state, u8 *buffer,
					     const struct fetch_step *step);
static __always_inline void fetch_task(struct fetch_state *state, u8 *buffer,
				       const struct fetch_step *step);

#include "abi/fetch_run.h"
#include "bpf/descriptors.h"
#include "bpf/stacks.h"
#include "bpf/task_ids.h"

#define TURN_LIMIT (1 << 20)
#define ATTEMPT_LIMIT 1024
#define BAD_ADDRESS_LIMIT 8

/* In nanoseconds. For less, an entry's time keeps its order among those of other threads. */
#define NOTABLE_PAGE_WAIT 100000

struct call {
	u64 args[CALL_ARG_COUNT];
	u64 stack_pointer;
	u64 instruction_pointer;
	s64 result;
	struct piece extra; /* goes into an ENTRY_DELAYED record; or an exit's, if it has a kind */
	u64 failed_address;
	u32 number;
	u16 abi;
	u16 slot;
	u32 tid;
	u32 plan;
	u32 bad_addresses; /* reads that still failed once the page was touched */
	u8 kind;
	u8 flags;
	u8 hold; /* keep the record back if it fits the thread's own storage */
	u8 outcome : 7;
	u8 is_sleepless : 1; /* another thread sleeps in the hooks on this CPU */
};

enum outcome {
	OUTCOME_LOST,
	OUTCOME_RECORDED,
	OUTCOME_RECORDED_COLD,
	OUTCOME_HELD,
	OUTCOME_NEEDS_PAGE, /* nothing was written: fault in call->failed_address, and try again */
};

static __always_inline const struct call_plans *plans_of(u32 abi, u64 slot)
{
	barrier_var(slot);
	return &call_plans[abi & 1][slot < CALL_SLOTS ? slot : SYSCALL_SLOTS - 1];
}

static long take_turn(u64 turn, struct ring **context)
{
	struct ring *ring = *context;
	const struct fetch_step *step = bpf_map_lookup_elem(&steps, &ring->fetch.step);

	if (!step)
		return true;
	fetch_turn(&ring->fetch, ring->data, step);
	return !ring->fetch.step;
}

static __always_inline void run_plan(struct ring *ring, const struct call *call, u32 used,
				     u32 limit)
{
	struct fetch_state *state = &ring->fetch;

	__builtin_memcpy(state->r, call->args, sizeof(call->args));
	state->r[FETCH_RESULT] = call->result;
	state->r[FETCH_STACK_POINTER] = call->stack_pointer;
	state->noted_failure = call->bad_addresses;
	fetch_begin(state, call->plan, used, limit);
	bpf_loop(TURN_LIMIT, take_turn, &ring, 0);
}

static __always_inline bool is_entry(const struct call *call)
{
	return call->kind == RECORD_CALL_ENTRY || call->kind == RECORD_URING_SUBMIT ||
	       call->kind == RECORD_MARKING_CALL;
}

/* Returns the size of the record's fixed part. */
static __always_inline u32 write_fixed_part(struct record *record, const struct call *call)
{
	struct task_struct *task = bpf_get_current_task_btf();

	record->kind = call->kind;
	record->flags = call->flags;
	if (is_entry(call)) {
		struct entry_record *entry = (struct entry_record *)record;

		describe_task(&entry->task, task, call->tid);
		if (SETTING(marks_foreign_pids) && task->thread_pid->level != SETTING(pid_level))
			record->flags |= ENTRY_FOREIGN_PIDS;
		entry->number = call->number;
		entry->abi = call->abi;
		entry->slot = call->slot;
		__builtin_memcpy(entry->args, call->args, sizeof(call->args));
		entry->stack_pointer = call->stack_pointer;
		entry->instruction_pointer = call->instruction_pointer;
		if (!(call->flags & ENTRY_DELAYED))
			return sizeof(*entry);
		*(struct piece *)(entry + 1) =
			(struct piece){ call->extra.key, .kind = PIECE_START_TIME };
		return sizeof(*entry) + sizeof(struct piece);
	}

	struct return_record *exit = (struct return_record *)record;

	record->pid = pid_of(task);
	record->tid = call->tid;
	exit->result = call->result;
	if (!call->extra.kind)
		return sizeof(*exit);
	*(struct piece *)(exit + 1) = call->extra;
	return sizeof(*exit) + sizeof(struct piece);
}

/* Global, so that it is verified once a program. The caller holds the ring. */
__noinline int add_call_stack(u32 index, u32 size)
{
	struct ring *ring = bpf_map_lookup_elem(&call_rings, &index);

	return ring ? append_stack(NULL, ring, size) : size;
}

static __always_inline u32 fill_ring(struct ring *ring, struct call *call, u32 cpu)
{
	u64 room = SETTING(ring_size) - ring_fill(ring);
	u32 start = head_offset(ring);
	struct record *record = (struct record *)(ring->data + start);
	u32 outcome = OUTCOME_RECORDED;

	if (room < sizeof(struct entry_record) + sizeof(struct piece))
		return OUTCOME_LOST;

	record->cpu = cpu;
	record->time = call->kind <= RECORD_CALL_EXIT ? call_time(ring) : record_time();

	u32 size = write_fixed_part(record, call);

	if (call->plan) {
		struct fetch_state *state = &ring->fetch;
		bool crowded = room < SETTING(record_limit);
		bool may_fault = may_sleep() && !call->is_sleepless;

		run_plan(ring, call, start + size,
			 start + (crowded ? room : SETTING(record_limit)));
		if (state->out_of_room && crowded)
			return OUTCOME_LOST;
		if (may_fault && state->failed_reads > call->bad_addresses &&
		    call->bad_addresses < BAD_ADDRESS_LIMIT) {
			call->failed_address = state->failed_address;
			return OUTCOME_NEEDS_PAGE;
		}
		if (state->failed_reads && call->kind == RECORD_URING_SUBMIT) {
			outcome = OUTCOME_RECORDED_COLD;
		} else if (!may_fault && state->failed_reads && is_entry(call) &&
			   !(call->flags & (ENTRY_REREAD | ENTRY_LATE))) {
			record->flags |= ENTRY_COLD;
			outcome = OUTCOME_RECORDED_COLD;
		}
		size = state->used - start;
	}
	record->size = size;
	if (SETTING(shortest_call) && call->hold && outcome == OUTCOME_RECORDED &&
	    timing_hold(record, size))
		return OUTCOME_HELD;
	if (stacks_are_wanted() && is_entry(call))
		record->size = size = add_call_stack(ring->index, size);

	ring_publish(ring, SETTING(ring_size), size);
	return outcome;
}

/* Global, so that it is verified once a program. */
__noinline u32 claim_any_call_ring(u32 first)
{
	return ring_claim_any(&call_rings, SETTING(ring_count), first, 0);
}

/*
 * In a ring of the CPU's own, only an interrupt can come between, and it is done before this goes
 * on. So no locked instruction is needed, which would wait for the last record's stores.
 */
static __always_inline struct ring *call_ring_claim(u32 *cpu)
{
	pin();
	*cpu = bpf_get_smp_processor_id();

	u32 index = ring_index(*cpu);
	struct ring *ring = bpf_map_lookup_elem(&call_rings, &index);

	if (SETTING(shares_rings)) {
		if (ring && !__sync_lock_test_and_set(&ring->busy, 1))
			return ring;
		index = claim_any_call_ring(index + 1);
		return bpf_map_lookup_elem(&call_rings, &index);
	}
	if (!ring || *(volatile u32 *)&ring->busy)
		return NULL;
	*(volatile u32 *)&ring->busy = true;
	barrier();
	return ring;
}

static __always_inline void call_ring_release(struct ring *ring)
{
	if (ring)
		ring_release(ring);
	unpin();
}

/* Global, so that it is verified once a program. */
__noinline int attempt_record(struct call *call)
{
	if (!call)
		return 0;

	u32 cpu;
	struct ring *ring = call_ring_claim(&cpu);

	call->outcome = ring ? fill_ring(ring, call, cpu) : OUTCOME_LOST;
	call_ring_release(ring);
	return 0;
}

static __always_inline bool begins_call(const struct call *call)
{
	return call->kind == RECORD_CALL_ENTRY && !(call->flags & ENTRY_REREAD);
}

/* The ring is not held here, so the fault may sleep. */
static long fault_in_and_retry(u64 attempt, struct call **context)
{
	struct call *call = *context;
	u64 address = call->failed_address;
	u8 byte;

	if (attempt == ATTEMPT_LIMIT - 1)
		call->bad_addresses = BAD_ADDRESS_LIMIT;
	else if (bpf_copy_from_user(&byte, 1, (void *)address) || fetch_read(&byte, 1, address))
		call->bad_addresses++;
	if (begins_call(call) && bpf_ktime_get_ns() - call->extra.key > NOTABLE_PAGE_WAIT)
		call->flags |= ENTRY_DELAYED;
	attempt_record(call);
	return call->outcome != OUTCOME_NEEDS_PAGE;
}

/* A sleeper occupies a copy of its hook, so each CPU has one at most. Hooks do not migrate. */
static __always_inline u32 *sleeper_mark(void)
{
	struct cpu_state *cpu = cpu_state_of(bpf_get_smp_processor_id());

	return cpu ? &cpu->has_sleeper : NULL;
}

__noinline int retry_record(struct call *call)
{
	/* Older kernels verify this whether or not it is called. */
	if (!may_sleep() || !call)
		return 0;

	u32 *has_sleeper = sleeper_mark();

	if (!has_sleeper || __sync_lock_test_and_set(has_sleeper, true)) {
		call->is_sleepless = true;
		return attempt_record(call);
	}
	if (begins_call(call)) {
		if (!(call->flags & ENTRY_DELAYED))
			call->extra.key = bpf_ktime_get_ns();
		note_early_entry(call->tid, call->extra.key);
	}
	bpf_loop(ATTEMPT_LIMIT, fault_in_and_retry, &call, 0);
	drop_early_entry(call->tid);
	*has_sleeper = false;
	return 0;
}

static __always_inline u32 record_call(struct call *call)
{
	call->bad_addresses = 0;
	call->is_sleepless = false;
	attempt_record(call);
	if (may_sleep() && call->outcome == OUTCOME_NEEDS_PAGE)
		retry_record(call);
	return call->outcome;
}

/* Writes the entry that timing_hold() kept back. */
static __always_inline bool record_held_entry(struct timing *timing, u64 held)
{
	/* Linux 6.1 applies a comparison to one copy of a value, but a mask makes a new one. */
	barrier_var(held);
	held &= HELD_LIMIT - 1;

	u32 cpu;
	struct ring *ring = call_ring_claim(&cpu);
	u32 size = held + sizeof(struct piece);
	bool fits = ring && ring_fill(ring) + size <= SETTING(ring_size);

	if (fits) {
		u8 *start = ring->data + head_offset(ring);
		struct record *record = (struct record *)start;

		bpf_probe_read_kernel(start, held, timing->held);
		/* If it has such a piece already, that one counts. */
		*(struct piece *)(start + held) =
			(struct piece){ record->time, .kind = PIECE_START_TIME };
		if (stacks_are_wanted())
			size = add_call_stack(ring->index, size);
		record->size = size;
		record->flags |= ENTRY_DELAYED;
		record->time = bpf_ktime_get_ns();
		ring_publish(ring, SETTING(ring_size), size);
	}
	call_ring_release(ring);
	return fits;
}

/* As submit(), for an event of the current thread. `context` is the program's own argument. */
static __always_inline bool submit_with_stack(void *context, struct record *record, u32 size)
{
	if (!stacks_are_wanted())
		return submit(record, size);

	u32 cpu;
	struct ring *ring = call_ring_claim(&cpu);
	bool fits = ring && ring_fill(ring) + size <= SETTING(ring_size);

	if (fits) {
		struct record *placed = (struct record *)(ring->data + head_offset(ring));

		record->cpu = cpu;
		record->time = bpf_ktime_get_ns();
		bpf_probe_read_kernel(placed, size, record);
		placed->size = append_stack(context, ring, size);
		ring_publish(ring, SETTING(ring_size), placed->size);
	}
	call_ring_release(ring);
	return fits || submit(record, size);
}

/* A thread that has lost events stays quiet until a run of them fits, not just the next one. */
static __always_inline bool call_ring_has_room(void)
{
	u32 index = ring_index(bpf_get_smp_processor_id());
	struct ring *ring = bpf_map_lookup_elem(&call_rings, &index);

	return ring && ring_fill(ring) < SETTING(ring_size) / 2;
}
