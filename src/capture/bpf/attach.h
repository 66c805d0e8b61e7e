/* Marks running threads as traced, in the table that the kernel programs consult. */
#pragma once

#include "base/hash_map.h"
#include "capture/bpf/kernel.h"

/* Returns false if the thread is marked already. */
bool mark_thread(struct kernel *kernel, pid_t tid, u8 flags);

/*
 * Unmarks the threads that have been gone for many calls of this, though no hook saw them go: their
 * execve failed after they took their leader's id. The caller keeps `absences` between calls.
 */
void unmark_vanished_threads(struct kernel *kernel, struct hash_map *absences);

/* Appends a record of each thread to `batch`, and one of the call that it is blocked in. */
bool attach_process(struct kernel *kernel, const struct capture_options *options, pid_t pid,
		    u64 time, struct buffer *batch, struct error *error);
