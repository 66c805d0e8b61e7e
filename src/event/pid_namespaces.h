/* The inner PID namespaces of traced threads. Each is kept while it has one. */
#pragma once

#include "event/event.h"

struct pid_namespace {
	u64 inode;
	u32 thread_count;
	struct hash_map outer_ids; /* by inner id; also of threads that have ended, for wait() */
};

/* Gives a thread the inner ids that its first record or a definition has for it, if any. */
void join_namespace(struct hash_map *namespaces, struct thread *thread, const struct record *first,
		    const struct definitions *definitions);
void leave_namespace(struct hash_map *namespaces, struct thread *thread);

/* Appends the piece to the last record of the buffer, which begins at `start`. */
void add_inner_ids(struct buffer *records, size_t start, struct inner_ids ids);

/* Returns 0 if no traced thread has had this id. */
static inline u32 outer_id(const struct pid_namespace *namespace, u32 inner_id)
{
	return (uintptr_t)hash_map_find(&namespace->outer_ids, inner_id);
}
