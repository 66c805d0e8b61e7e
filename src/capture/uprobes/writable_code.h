/*
 * A program can copy a breakpoint into memory that is executable already, and run it, with no call
 * in between. Before the kernel gives up on such a trap, it takes the lock on the mappings and
 * looks whether the breakpoint is still there. So a hook on that lock holds the thread for the
 * guard. The whole machine pays for it, so it is attached only once a target has such memory.
 */
#pragma once

#include "capture/uprobes/copied_code.h"

/* Zeroed but for the program, it watches nothing. */
struct writable_code {
	int program;
	bool is_hooked;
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

/* Those that still live. The caller frees them. */
pid_t *writable_code_processes(const struct writable_code *code, size_t *count);

/* At the end, for the copies that have not run yet. */
void restore_writable_code(struct copy_search *search, pid_t pid);
