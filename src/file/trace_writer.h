/*
 * Appends records to a trace.data, short of the disk's reserve. After a failure to write, it writes
 * nothing more.
 */
#pragma once

#include "base/buffer.h"
#include "event/trace_info.h"

struct trace_writer;

struct trace_totals {
	u64 events;
	u64 bytes;
	int error_code; /* the first failure, for write_error_text() */
};

/* Keeps the pointers, and never closes the descriptor. */
struct trace_writer *trace_writer_new(int fd, const struct trace_info *info,
				      const char *call_settings);

/* Takes whole records, back to back. */
void trace_writer_add(struct trace_writer *writer, const void *records, size_t size);

/* Writes what it holds. */
void trace_writer_flush(struct trace_writer *writer);

bool trace_writer_wants_checkpoint(const struct trace_writer *writer);

/* Takes the records that bring a new timeline to the state after all that were added. */
void trace_writer_add_checkpoint(struct trace_writer *writer, const struct buffer *records);

struct trace_totals trace_writer_totals(const struct trace_writer *writer);

/* Completes the file and frees the writer. */
struct trace_totals trace_writer_finish(struct trace_writer *writer);
