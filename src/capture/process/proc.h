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

struct thread_list {
	pid_t *tids;
	size_t count;
};

void thread_list_free(struct thread_list *list);

/* Takes over the list, and frees it however the loop is left. */
#define FOR_EACH_ID(id, list)                                                                   \
	for (struct thread_list id##_list __attribute__((cleanup(thread_list_free))) = (list),  \
					  *id##_once = &id##_list;                              \
	     id##_once; id##_once = NULL)                                                       \
		for (pid_t id, *id##_next = id##_list.tids;                                     \
		     id##_next < id##_list.tids + id##_list.count && ((id) = *id##_next, true); \
		     id##_next++)

/* The number that a file starts with, or 0. */
s64 number_in_file(const char *path);

/* Reads /proc/TID/NAME into `text`, with a NUL. Returns false if the thread is gone. */
bool proc_read(pid_t tid, const char *name, char *text, size_t size);

/* The number after "KEY:" at the start of a line other than the first, or 0. */
u64 proc_number(const char *text, const char *key, int base);

bool proc_status(pid_t tid, struct proc_status *status);

/* Returns 0 if the thread is gone. */
pid_t proc_process_of(pid_t tid);

/* A zombie is not gone. */
bool thread_is_gone(pid_t tid);

struct thread_list proc_processes(void);
struct thread_list proc_threads(pid_t pid);

/* Whether a read there would wait for the program's own handler of page faults (userfaultfd). */
bool process_withholds_page(pid_t tid, u64 address);

/* As process_vm_readv(), for one range. */
ssize_t process_read_some(pid_t tid, void *to, size_t size, u64 address);
bool process_read(pid_t tid, void *to, size_t size, u64 address);
