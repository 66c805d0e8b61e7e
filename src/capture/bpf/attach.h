/* Marks running threads as traced, in the table that the kernel programs consult. */
#pragma once

#include "base/hash_map.h"
#include "capture/bpf/kernel.h"

/* Appends a record of each thread of -p to `batch`, and one of the call that it is blocked in. */
bool mark_targets(struct backend *backend, u64 time, struct buffer *batch, struct error *error);

struct thread_list marked_threads(const struct kernel *kernel);

/*
 * Unmarks the threads that have been gone for many calls of this, though no hook saw them go: their
 * execve failed after they took their leader's id. The caller keeps `absences` between calls.
 */
void unmark_vanished_threads(struct kernel *kernel, struct hash_map *absences);
