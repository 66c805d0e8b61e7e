/* spoor's own threads and helper processes. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/error.h"

/* Real-time priorities. */
enum priority {
	PRIORITY_DRAINER = 1, /* it empties the rings, which can take long */
	PRIORITY_RESPONDER = 2,
	PRIORITY_TOP = 99
};

/* The thread takes no signal but SIGBUS; see marks/mark_memory.c. Sets errno if it fails. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *context);

/* Calls `job` with each index below `count`, on at most `thread_count` threads, this one included.
 */
void run_in_parallel(size_t count, size_t thread_count,
		     void (*job)(const void *context, size_t index), const void *context);

/* Closing a link or an event waits for a grace period of the kernel, which threads can share. */
void close_in_parallel(const int *fds, size_t count, size_t thread_count);

/* Puts the calling thread before all ordinary ones, as far as it may. */
void raise_thread_priority(int real_time_priority);

bool make_real_time(pthread_t thread, int priority);
bool may_be_real_time(void);

/* A thread that is preempted with this lock does not hold up a real-time one. */
void init_inheriting_mutex(pthread_mutex_t *mutex);

void await_semaphore(sem_t *semaphore);

/* For a child that may outlive spoor: it keeps only these descriptors, and takes no signal. */
void become_daemon(const char *name, int *kept, size_t count);

/* Zeroed memory that children share. Returns NULL and sets errno if it fails. */
void *map_shared(size_t size);

/* Says "cannot ACTION", for an errno that tells of a resource limit. Returns false. */
bool lacks_resources(struct error *error, const char *action);
