/* What -c adds up for each system call, in the kernel or from events. */
#pragma once

#include "abi/fetch.h"

/* Calls whose numbers are beyond the tables share a slot, so the kernel keeps them in a hash map.
 */
#define HIGH_NUMBER_LIMIT 1024

struct counted_call {
	u32 number; /* only in the last slot; there 0 stands for those that found the map full */
	u16 slot;
	u8 abi;
	bool failed;
};

struct call_totals {
	u64 calls;
	u64 time;
	u64 shortest;
	u64 longest;
};

typedef void totals_function(void *context, struct counted_call call,
			     const struct call_totals *totals);

static inline struct counted_call counted_call(u32 abi, u32 slot, u32 number, bool failed)
{
	return (struct counted_call){ slot == SYSCALL_SLOTS - 1 ? number : 0, slot, abi, failed };
}

/* In the kernel's array, which starts with the machine's own ABI. */
static inline u32 call_totals_index(u32 abi, u32 slot, bool failed)
{
	return ((abi - ABI_NATIVE) * CALL_SLOTS + slot) * 2 + failed;
}

static inline void call_totals_add(struct call_totals *totals, const struct call_totals *more)
{
	if (!more->calls)
		return;
	if (!totals->calls || more->shortest < totals->shortest)
		totals->shortest = more->shortest;
	if (more->longest > totals->longest)
		totals->longest = more->longest;
	totals->calls += more->calls;
	totals->time += more->time;
}
