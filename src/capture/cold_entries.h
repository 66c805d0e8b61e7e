/*
 * Completes entries whose memory was not resident, where the back end could not wait for it. The
 * missing pieces come from a second reading at the exit, from the kernel's copy of execve's
 * strings, or, while the call blocks, from the process itself.
 */
#pragma once

#include "capture/merger.h"

/* Appends the entry, as whole as it can be made, to `batch`. */
void complete_cold_entry(const struct merger *merger, const struct fetch_program *program,
			 const struct entry_record *entry, struct buffer *batch);
