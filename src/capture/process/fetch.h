/* Runs a fetch plan from user space, on a thread that is blocked in the call. */
#pragma once

#include <sys/types.h>

#include "abi/fetch.h"
#include "base/buffer.h"

/* The most that one of the next two appends. */
u32 process_record_limit(const struct fetch_program *program);

/*
 * Each appends a copy of the record's fixed part, and the pieces that its plan finds now. The first
 * returns false if it has left out a page for which it would have had to wait.
 */
bool process_fetch_entry(const struct fetch_program *program, const struct entry_record *entry,
			 struct buffer *records);
void process_fetch_exit(const struct fetch_program *program, const struct entry_record *entry,
			const struct return_record *exit, struct buffer *records);

/* Adds what a signal names to its record, which is the last and begins at `start`. */
void process_fetch_signal(const struct fetch_program *program, struct buffer *records,
			  size_t start);
