/*
 * A program can copy a breakpoint into memory that is executable already, and run it, with no call
 * in between. Before the kernel gives up on such a trap, it takes the lock on the mappings and
 * looks whether the breakpoint is still there. So a hook on that lock holds the thread for the
 * guard. It is attached from the start, as that can wait for a grace period, which a held thread
 * would hold up. It does nothing until a target has such memory.
 */
#pragma once

#include "capture/process/proc.h"
#include "capture/uprobes/copied_code.h"

/* Zeroed, it watches nothing. */
struct writable_code {
	struct watched_process *processes;
	size_t count;
};

/* By this mapping, or perhaps by another of the same memory. */
static inline bool is_writable_code(const struct image *image)
{
	return image->is_executable && (image->is_writable || !image->is_private) &&
	       (!*image->path || image->is_deleted || image->is_moved);
}

void writable_code_watch(struct writable_code *code, pid_t pid);

/* Those that still live. */
struct thread_list writable_code_processes(const struct writable_code *code);

/* At the end, for the copies that have not run yet. */
void restore_writable_code(struct copy_search *search, pid_t pid);
