/*
 * Looks an address up in the maple tree of a process's mappings, without its lock. With interrupts
 * off, bpf_find_vma() sends one to unlock, which takes four times as long as the rest of a fault's
 * record. The tree may be changing, or laid out otherwise, so what is found is checked.
 */
#pragma once

#include "bpf/direct_reads.h"

#define MAPLE_TAG_MASK 0xffULL
#define MAPLE_TYPE_SHIFT 3
#define MAPLE_TYPE_MASK 0xf
#define MAPLE_LEAF 1
#define MAPLE_WITH_GAPS 3
#define MAPLE_PIVOTS 15
#define MAPLE_PIVOTS_WITH_GAPS 9
#define MAPLE_DEPTH_LIMIT 8

static __always_inline u32 maple_type(u64 entry)
{
	return entry >> MAPLE_TYPE_SHIFT & MAPLE_TYPE_MASK;
}

/* A node is its parent, the last address of each slot but the last, and the slots. */
__noinline u64 maple_child(u64 entry, u64 address)
{
	const u64 *node = (const u64 *)(entry & ~MAPLE_TAG_MASK);
	u32 count = maple_type(entry) == MAPLE_WITH_GAPS ? MAPLE_PIVOTS_WITH_GAPS : MAPLE_PIVOTS;
	u64 pivots[MAPLE_PIVOTS], child = 0;
	u32 slot = 0;

	if (bpf_probe_read_kernel(pivots, sizeof(pivots), node + 1))
		return 0;
	while (slot < count && pivots[slot] < address)
		slot++;
	bpf_probe_read_kernel(&child, sizeof(child), node + 1 + count + slot);
	return child;
}

/* Returns what is likely the address of a struct vm_area_struct, or 0. */
static __always_inline u64 likely_area(u64 root, u64 address)
{
	for (int depth = 0; root && depth < MAPLE_DEPTH_LIMIT; depth++) {
		u64 child = maple_child(root, address);

		if (maple_type(root) == MAPLE_LEAF)
			return child;
		root = child;
	}
	return 0;
}

static long keep_area(struct task_struct *task, void *area, u64 *kept)
{
	*kept = (u64)area;
	return 0;
}

static __always_inline struct vm_area_struct *area_at(struct task_struct *task, u64 address)
{
	struct mm_struct *memory = PEEK(task, mm);
	struct vm_area_struct *area =
		(void *)likely_area((u64)FAST_PEEK(memory, mm_mt.ma_root), address);
	u64 found = 0;

	if (FAST_PEEK(area, vm_mm) == memory && FAST_PEEK(area, vm_start) <= address &&
	    address < FAST_PEEK(area, vm_end))
		return area;
	bpf_find_vma(task, address, keep_area, &found, 0);
	return (void *)found;
}
