/* Writing records, and counting those that find no room. */
#pragma once

#include "bpf/clock.h"
#include "bpf/pacing.h"

#define EVENTS_PER_EXPLANATION 1024

/* A few milliseconds, for CPUs that have to wait for each other's records. */
#define SHARED_RING_TRIES (1 << 18)

static __always_inline void ring_doorbell(void)
{
	ring_bell(&doorbell);
}

static __always_inline struct ring *ring_claim(void *map, u32 index)
{
	struct ring *ring = bpf_map_lookup_elem(map, &index);

	return ring && !__sync_lock_test_and_set(&ring->busy, 1) ? ring : NULL;
}

struct ring_search {
	void *map;
	u32 count;
	u32 next;
};

static long try_next_ring(u64 turn, struct ring_search *search)
{
	u32 index = (search->next + (u32)turn) % search->count;
	struct ring *ring = bpf_map_lookup_elem(search->map, &index);

	if (!ring || *(volatile u32 *)&ring->busy || __sync_lock_test_and_set(&ring->busy, 1))
		return false;
	search->next = ~index;
	return true;
}

/*
 * Claims any of the map's `count` rings, from `first` on, in the usual number of tries if that is
 * 0. Returns its index, or a larger number.
 */
static __always_inline u32 ring_claim_any(void *map, u32 count, u32 first, u32 tries)
{
	struct ring_search search = { map, count, first };

	if (!tries)
		tries = SETTING(shares_rings) ? SHARED_RING_TRIES : count;
	bpf_loop(tries, try_next_ring, &search, 0);
	return ~search.next;
}

static __always_inline void ring_release(struct ring *ring)
{
	store_release(&ring->busy, 0);
}

static __always_inline u64 ring_fill(struct ring *ring)
{
	return ring->head - *(volatile u64 *)&ring->tail;
}

/* Where the next record goes in the data of a ring for calls or for points. */
static __always_inline u64 head_offset(const struct ring *ring)
{
	return ring->head & (SETTING(ring_size) - 1);
}

static __always_inline void ring_publish(struct ring *ring, u32 ring_size, u32 size)
{
	store_release(&ring->head, ring->head + size);

	u64 fill = ring_fill(ring);

	if (fill <= ring_size / 16)
		return;
	note_fill(fill, ring_size);
	if (!ring->rang) {
		ring->rang = true;
		ring_doorbell();
	}
}

/* The ring that a CPU tries first. */
static __always_inline u32 ring_index(u32 cpu)
{
	return SETTING(shares_rings) ? cpu % SETTING(ring_count) : cpu;
}

/* Global, so that it is verified once a program. */
__noinline u32 claim_any_task_ring(u32 first)
{
	return ring_claim_any(&task_rings, SETTING(ring_count) * TASK_RINGS_PER_CPU, first, 0);
}

/* Stamps and writes a record of at most TASK_RECORD_LIMIT bytes, with preemption off already. */
static __always_inline bool submit_pinned(struct record *record, u32 size)
{
	u32 cpu = bpf_get_smp_processor_id();
	u32 index = ring_index(cpu) * TASK_RINGS_PER_CPU;
	struct ring *ring = ring_claim(&task_rings, index);

	if (!ring) {
		index = claim_any_task_ring(index + 1);
		ring = bpf_map_lookup_elem(&task_rings, &index);
	}
	if (!ring)
		return false;

	bool fits = ring_fill(ring) + size <= SETTING(task_ring_size);

	record->time = record_time();
	if (fits) {
		record->size = size;
		record->cpu = cpu;
		bpf_probe_read_kernel(ring->data + (ring->head & (SETTING(task_ring_size) - 1)),
				      size, record);
		ring_publish(ring, SETTING(task_ring_size), size);
	}
	ring_release(ring);
	return fits;
}

static __always_inline bool submit(struct record *record, u32 size)
{
	pin();

	bool fits = submit_pinned(record, size);

	unpin();
	return fits;
}

static __always_inline void count_unplaced_loss(u32 events, u32 results)
{
	explain_loss();
	__sync_fetch_and_add(&counters.unplaced_events, events);
	__sync_fetch_and_add(&counters.unplaced_results, results);
}

/* Notes a loss of the current thread. Returns the flag to add to the thread's. */
__noinline int note_loss(u32 tid, u32 events, u32 results, u32 flags)
{
	struct loss_record *loss = bpf_map_lookup_elem(&losses, &tid);

	/* The cause can change while a thread goes on losing. */
	if (!loss || !(loss->events % EVENTS_PER_EXPLANATION))
		explain_loss();
	if (!loss) {
		struct loss_record first = { .task.head.kind = RECORD_LOSS };

		describe_task(&first.task, bpf_get_current_task_btf(), tid);
		bpf_map_update_elem(&losses, &tid, &first, BPF_NOEXIST);
		loss = bpf_map_lookup_elem(&losses, &tid);
	}
	if (!loss || loss->task.head.flags & LOSS_CLOSING) {
		count_unplaced_loss(events, results);
		return 0;
	}
	__sync_fetch_and_add(&loss->events, events);
	__sync_fetch_and_add(&loss->results, results);
	loss->task.head.time = bpf_ktime_get_ns();
	loss->task.head.flags = flags;
	if (flags & LOSS_THREAD_GONE)
		__sync_fetch_and_add(&counters.losses_noted, 1);
	return THREAD_HAS_LOSS;
}

/* Puts the thread's losses into the stream. Until that works, nothing else of it may go there. */
__noinline int report_loss(u32 tid)
{
	struct loss_record *loss = bpf_map_lookup_elem(&losses, &tid);

	if (!loss)
		return true;

	/* An interrupt may come to either function in the middle of this one. */
	volatile u8 *flags = &loss->task.head.flags;

	if (*flags & LOSS_CLOSING)
		return false;
	*flags |= LOSS_CLOSING;
	if (!submit(&loss->task.head, sizeof(*loss))) {
		*flags &= ~LOSS_CLOSING;
		return false;
	}
	bpf_map_delete_elem(&losses, &tid);
	return true;
}

/* For an id that passes to a new thread. The reader may take the count too: the deleter has it. */
__noinline int report_loss_of_exited_thread(u32 tid)
{
	struct loss_record *found = bpf_map_lookup_elem(&losses, &tid);

	if (!found)
		return 0;

	struct loss_record loss = *found;

	if (!bpf_map_delete_elem(&losses, &tid) && !submit(&loss.task.head, sizeof(loss)))
		count_unplaced_loss(loss.events, loss.results);
	return 0;
}
