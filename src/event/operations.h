/* io_uring operations in flight. Unlike calls, a thread has many, and they end in any order. */
#pragma once

#include "base/hash_map.h"
#include "event/event.h"

struct operations {
	struct hash_map by_id; /* each value starts with its struct call */
	const struct call_decoder *decoder;
	const struct definitions *definitions;

	/* Called for each completion, and for an operation that is given up. */
	void (*report)(struct operations *operations, const struct call *call);
};

void operations_submit(struct operations *operations, const struct entry_record *entry);
void operations_complete(struct operations *operations, const struct return_record *exit);

/* The memory that they hold. */
u64 operations_size(const struct operations *operations);

/* Gives up those of a process, or with pid 0 all, in the order of submission. */
void operations_abandon(struct operations *operations, u32 pid, enum call_state state);
