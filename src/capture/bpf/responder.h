/* A thread that does one urgent job whenever a kernel program rings its doorbell. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct responder;
struct ring_buffer;

/* Real-time priorities. */
enum priority {
	PRIORITY_READER = 1, /* it empties the rings, which can take long */
	PRIORITY_RESPONDER = 2,
	PRIORITY_TOP = 99
};

/* The job also runs at once, and after `period_ms` of silence unless that is -1. Sets errno. */
struct responder *responder_start(int doorbell, int period_ms, enum priority priority,
				  void (*job)(void *), void *context);

/* Waits for the job, and frees the responder. It takes NULL. */
void responder_stop(struct responder *responder);

/* Takes the records of a BPF ring buffer that poll() has found readable. */
void consume_readable(struct ring_buffer *reader);

/* Puts the calling thread before all ordinary ones, as far as it may. */
void raise_thread_priority(int real_time_priority);

bool make_real_time(pthread_t thread, int priority);
bool may_be_real_time(void);
