/*
 * Completes entries whose memory was not resident, on kernels whose hooks cannot fault it in. The
 * missing pieces come from the exit hook's second reading, from the kernel's copy of execve's
 * strings, or, while the call blocks, from the process itself.
 */
#pragma once

#include "capture/merger.h"

/* Appends the entry, as whole as it can be made, to `batch`. */
void complete_cold_entry(const struct merger *merger, const struct fetch_program *program,
			 const struct entry_record *entry, struct buffer *batch);
