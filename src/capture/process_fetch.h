/* Runs a fetch plan from user space, on a thread that is blocked in the call. */
#pragma once

#include <sys/types.h>

#include "abi/fetch.h"
#include "base/buffer.h"

bool process_read(pid_t tid, void *to, size_t size, u64 address);

/* Fills `record` with a copy of the entry's fixed part and the pieces that its plan finds now. */
void process_fetch_entry(const struct fetch_program *program, const struct entry_record *entry,
			 struct buffer *record);
