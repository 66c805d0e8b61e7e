/*
 * The short way for a user probe whose values are all in registers (SITE_IS_PLAIN): its record is
 * written straight into the ring. Whatever is unusual is left to record_probe().
 */
#pragma once

#include "bpf/points.h"

struct plain_record {
	struct point_record point;
	struct piece piece;
	u8 data[(PLAIN_VALUE_LIMIT + 2) * sizeof(u64)];
};

/* A state is stored as a word, which clears the rest of its value, and the padding at the end. */
static __always_inline void put_plain_values(u8 *data, u32 count, u32 values, const u64 *r)
{
	for (u32 i = 0; i < PLAIN_VALUE_LIMIT; i++, values >>= PLAIN_VALUE_BITS) {
		barrier_var(count);
		if (i == count)
			return;
		*(u64 *)data = r[values % (1 << PLAIN_SIZE_SHIFT)];

		u64 size = 1 << (values >> PLAIN_SIZE_SHIFT & 3);

		/* Older verifiers lose the bounds of a shift by a variable. */
		barrier_var(size);
		data += size & 15;
		*(u64 *)data++ = VALUE_WHOLE;
	}
}

static __always_inline bool write_plain_hit(const struct pt_regs *regs,
					    const struct point_step *first, u64 address,
					    struct task_struct *task, u32 tid)
{
	u32 cpu = bpf_get_smp_processor_id();
	struct ring *ring = ring_claim(&point_rings, ring_index(cpu));
	u64 r[POINT_SITE];

	if (!ring)
		return false;

	struct plain_record *record = (void *)ring->data + (ring->head & (SETTING(ring_size) - 1));
	bool fits = ring_fill(ring) + sizeof(*record) <= SETTING(ring_size);
	u32 size = sizeof(record->point) +
		   (first->size ? sizeof(record->piece) + RECORD_ALIGN(first->size) : 0);

	if (fits) {
		take_registers(r, regs);
		record->point.task.head =
			(struct record){ size, RECORD_POINT, .cpu = cpu, bpf_ktime_get_ns() };
		describe_task(&record->point.task, task, tid);
		record->point.point = first->constant;
		record->point.unused = 0;
		record->point.instruction_pointer = address;
		record->piece = (struct piece){ 0, first->size, PIECE_POINT_DATA };
		put_plain_values(record->data, first->b, first->jump, r);
		ring_publish(ring, SETTING(ring_size), size);
	}
	ring_release(ring);
	return fits;
}

static __always_inline bool thread_is_plain(struct task_struct *task, u32 tid)
{
	u8 *flags = thread_flags(tid);

	if (!flags || *flags & (THREAD_AWAITS_EXEC | THREAD_HAS_LOSS))
		return false;
	return SETTING(scope) == SCOPE_THREADS ? *flags & THREAD_TRACED
					       : thread_is_watched(task, tid);
}

/* Returns false if it has done nothing. Inlined, it would take stack that the long way needs. */
static __noinline bool record_plain_hit(const struct pt_regs *regs, u32 site, u64 address)
{
	if (MACHINE_ARM64 || stacks_are_wanted())
		return false;

	struct task_struct *task = bpf_get_current_task_btf();
	const struct point_step *first = bpf_map_lookup_elem(&point_steps, &site);
	u32 tid = tid_of(task);

	if (!first || !(first->flags & SITE_IS_PLAIN) || !thread_is_plain(task, tid))
		return false;
	pin_hit();

	bool written = write_plain_hit(regs, first, address, task, tid);

	unpin_hit();
	return written;
}
