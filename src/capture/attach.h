/* Marks running threads as traced, in the table that the kernel programs consult. */
#pragma once

#include "capture/kernel.h"

/* Returns false if the thread is marked already. */
bool mark_thread(struct kernel *kernel, pid_t tid, u8 flags);

/* Unmarks the threads that are gone, though no hook saw them go. */
void unmark_vanished_threads(struct kernel *kernel);

/* Appends a record of each thread to `batch`, and one of the call that it is blocked in. */
bool attach_process(struct kernel *kernel, const struct capture_options *options, pid_t pid,
		    u64 time, struct buffer *batch, struct error *error);
