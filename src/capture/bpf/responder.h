/* A thread that does one urgent job whenever a kernel program rings its doorbell. */
#pragma once

#include "capture/process/own_tasks.h"

struct responder;
struct ring_buffer;

/* The job also runs at once, and after `period_ms` of silence unless that is -1. Sets errno. */
struct responder *responder_start(int doorbell, int period_ms, enum priority priority,
				  void (*job)(void *), void *context);

/* Waits for the job, and frees the responder. It takes NULL. */
void responder_stop(struct responder *responder);

/* Reads a BPF ring buffer whose records say nothing. Sets errno if it fails. */
struct ring_buffer *doorbell_reader_new(int doorbell);

/* Takes the records of a BPF ring buffer that poll() has found readable. */
void consume_readable(struct ring_buffer *reader);
