/* Turns marks on in the targets that were running before spoor. */
#pragma once

#include "capture/marks/mark_buffers.h"
#include "capture/source.h"

/* `threads` is the kernel's table of them, or NULL. */
void find_running_marks(struct mark_buffers *buffers, struct mark_state *state, const u8 *threads,
			const struct targets *targets);
