/* The buffers of all traced programs: answers their requests, and feeds the merger their marks. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "capture/merger.h"

struct mark_buffers;

/* A buffer of version 1 may use `limit` bytes. */
struct mark_buffers *mark_buffers_new(struct mark_state *state, u64 limit);
void mark_buffers_free(struct mark_buffers *buffers);

/* These six are for the drainer. */
void mark_buffers_offer(struct mark_buffers *buffers, struct merger *merger);
void mark_buffers_answer(struct mark_buffers *buffers, const struct mark_request *request);

/* Lets go of what ended threads and programs have left, once it has been read. */
void mark_buffers_sweep(struct mark_buffers *buffers, u64 now);

/* Whether a program filled chunks fast before the last advance. */
bool mark_buffers_are_busy(const struct mark_buffers *buffers);

/* Turns the programs' marks off. A RECORD_MARKS_END follows the last of them. */
void mark_buffers_stop(struct mark_buffers *buffers);

/* Once all has been read, gives the programs their memory back. */
void mark_buffers_release(struct mark_buffers *buffers);

/* Keeps the first trouble, for the end of the run. */
void mark_buffers_warn(struct mark_buffers *buffers, pid_t pid, const char *why);
bool mark_buffers_check(struct mark_buffers *buffers, struct error *error);
