/* What /proc says of a thread. */
#pragma once

#include <sys/types.h>

#include "abi/record.h"

struct proc_status {
	char comm[COMM_SIZE];
	pid_t parent;
	bool exiting;
	bool runnable;
	bool uninterruptible;
	bool stopped;
	bool kernel_worker;
};

/* Reads /proc/TID/NAME into `text`, with a NUL. Returns false if the thread is gone. */
bool proc_read(pid_t tid, const char *name, char *text, size_t size);

/* The number after "KEY:" at the start of a line other than the first, or 0. */
u64 proc_number(const char *text, const char *key, int base);

/* False if /proc is that of another PID namespace. */
bool proc_is_ours(void);

bool proc_status(pid_t tid, struct proc_status *status);

/* Returns 0 if the thread is gone. */
pid_t proc_process_of(pid_t tid);

/* The numbers among a folder's names. The caller frees them. */
pid_t *proc_list(const char *folder, size_t *count);
