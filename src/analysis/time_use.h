/* Where the time of a thread went, or of a part of its life, or of several. Zeroed, it is none. */
#pragma once

#include "event/event.h"

struct call_share {
	const char *name; /* equal names are one pointer */
	u64 time;
	u64 blocked;
};

struct time_use {
	struct run_times times;
	struct call_share *calls;
	size_t call_count;
	u64 faults;
	u64 timed_faults;
	u64 fault_time;
	u64 fault_blocked; /* outside calls */
};

struct call_share *time_use_share(struct time_use *use, const char *name);

void time_use_add(struct time_use *sum, const struct time_use *more);

/* What was added since an earlier copy of the same, with the longest call first. */
struct time_use time_use_since(const struct time_use *use, const struct time_use *earlier);

struct time_use time_use_copy(const struct time_use *use);

/* Puts first the calls that were blocked longest, or else that took longest. */
void time_use_sort(struct time_use *use, bool by_blocked);

/* Neither in a call nor in a fault that was recorded: stopped by a signal, for example. */
u64 time_use_blocked_elsewhere(const struct time_use *use);

u64 time_use_total(const struct time_use *use);

void time_use_free(struct time_use *use);
