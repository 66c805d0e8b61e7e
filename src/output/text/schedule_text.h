/* Switches, wake-ups and page faults in words. */
#pragma once

#include "event/event.h"

void add_schedule_text(struct buffer *buffer, const struct event *event);
void add_fault_text(struct buffer *buffer, const struct event *event);

/*
 * At the end of a call that did not run all along: how long it slept and waited, and who woke it.
 */
void add_run_times_text(struct buffer *buffer, const struct event *event);

/* With three decimals, filled to `width` before the point. */
void add_milliseconds(struct buffer *buffer, u64 nanoseconds, unsigned int width);

/* COMM/TID */
void add_thread_name(struct buffer *buffer, const char *comm, u32 tid);
