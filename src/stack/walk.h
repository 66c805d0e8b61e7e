/* Goes from the innermost of a program's frames to the outermost. */
#pragma once

#include "stack/backtraces.h"

/* Adds them to the stack that is being made. `raw` must have registers. */
enum stack_cut walk_user_stack(struct backtraces *backtraces, struct process *process,
			       const struct raw_stack *raw);
