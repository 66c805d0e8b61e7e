/* A thread that does one urgent job whenever a kernel program rings its doorbell. */
#pragma once

#include <stdbool.h>

struct responder;
struct ring_buffer;

/* The job also runs at once, and after `period_ms` of silence unless that is -1. Sets errno. */
struct responder *responder_start(int doorbell, int period_ms, void (*job)(void *), void *context);

/* Waits for the job, and frees the responder. It takes NULL. */
void responder_stop(struct responder *responder);

/* Takes the records of a BPF ring buffer that poll() has found readable. */
void consume_readable(struct ring_buffer *reader);

/* Puts the calling thread before all ordinary ones, as far as it may. */
void raise_thread_priority(int real_time_priority);

bool may_be_real_time(void);
