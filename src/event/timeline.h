/* Turns a time-ordered stream of records into events. It is the same for every source. */
#pragma once

#include <stddef.h>

#include "event/event.h"
#include "event/warnings.h"

struct timeline;

struct loss_totals {
	u64 events;
	u64 results;
};

struct timeline *timeline_new(const struct call_decoder *decoder, bool has_scheduling,
			      struct sink *sink);
void timeline_free(struct timeline *timeline);

/* Shows no more bytes of a probe's string, or elements of its list, than this. */
void timeline_limit_values(struct timeline *timeline, u32 limit);

/* Takes whole records, back to back. */
void timeline_add(struct timeline *timeline, const void *records, size_t size);

/* Ends the calls that are still running, and detaches from the threads that are left. */
void timeline_finish(struct timeline *timeline);

struct loss_totals timeline_losses(const struct timeline *timeline);
const struct warnings *timeline_warnings(const struct timeline *timeline);

/* Those of docs/limits.md. This looks at every thread. */
bool timeline_check_limits(const struct timeline *timeline, u64 bytes_read, struct error *error);

/* Returns a traced thread, or NULL. */
const struct thread *timeline_thread(const struct timeline *timeline, u32 tid);

/* Appends records that give a new timeline this one's threads, running calls and warnings. */
void timeline_add_checkpoint(const struct timeline *timeline, struct buffer *records);

/* The same, as if tracing began now. It `announces` the threads as those that were asked for. */
void timeline_add_attachment(const struct timeline *timeline, bool announces,
			     struct buffer *records);

/* Of the latest record, or what it was advanced to. */
u64 timeline_time(const struct timeline *timeline);

/* Lets time pass with no record. */
void timeline_advance(struct timeline *timeline, u64 time);

/* Announces each thread again, and perhaps its running call, as if tracing began at this time. */
void timeline_begin_anew(struct timeline *timeline, u64 time, bool calls_too);
