/* A sink's own notes on each live thread. Zeroed, it is empty; buffer_free() takes `notes`. */
#pragma once

#include <sys/param.h>

#include "event/event.h"

struct per_thread {
	struct buffer notes; /* by the thread's index, each after the serial of its owner */
};

/* `size` bytes, zeroed for a new thread, and valid until the next call. */
static inline void *per_thread_notes(struct per_thread *table, const struct thread *thread,
				     size_t size)
{
	size_t stride = sizeof(u64) + roundup(size, sizeof(u64)), start = thread->index * stride;

	if (start >= table->notes.size)
		buffer_repeat(&table->notes, 0, start + stride - table->notes.size);

	u64 *owner = (u64 *)(table->notes.bytes + start);

	if (*owner != thread->serial) {
		*owner = thread->serial;
		memset(owner + 1, 0, size);
	}
	return owner + 1;
}
